package roads

import "math"

// never is the cost, in milliseconds, of what cannot be reached. Two of them can be added.
const never = math.MaxInt32 / 2

// A Heap gives back vertices by least key. It is not container/heap, which would allocate for each.
type Heap []int64

// Push adds a vertex.
func (h *Heap) Push(key, vertex int32) {
	entry := int64(key)<<32 | int64(vertex)
	*h = append(*h, entry)
	entries, i := *h, len(*h)-1
	for ; i > 0 && entries[(i-1)/2] > entry; i = (i - 1) / 2 {
		entries[i] = entries[(i-1)/2]
	}
	entries[i] = entry
}

// least is never if the heap is empty.
func (h Heap) least() int32 {
	if len(h) == 0 {
		return never
	}
	return int32(h[0] >> 32)
}

// Pop removes the vertex with the least key.
func (h *Heap) Pop() (key, vertex int32) {
	entries, n := *h, len(*h)-1
	top, last := entries[0], entries[n]
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if entries[child+1] < entries[child] {
			child++
		}
		if entries[child] >= last {
			break
		}
		entries[i], i = entries[child], child
	}
	entries[i], *h = last, entries[:n]
	return int32(top >> 32), int32(top)
}

// A frontier is the state of Dijkstra's search. It is used again and again, and resets only what it touched.
type frontier struct {
	Heap
	costs   []int32
	touched []int32
}

func newFrontier(vertices int) frontier {
	f := frontier{costs: make([]int32, vertices)}
	for v := range f.costs {
		f.costs[v] = never
	}
	return f
}

func (f *frontier) reset() {
	for _, v := range f.touched {
		f.costs[v] = never
	}
	f.Heap, f.touched = f.Heap[:0], f.touched[:0]
}

// reach records a cost that is below the vertex's present one.
func (f *frontier) reach(vertex, cost int32) {
	if f.costs[vertex] == never {
		f.touched = append(f.touched, vertex)
	}
	f.costs[vertex] = cost
	f.Push(cost, vertex)
}
