package roads

// A Heap gives back vertices by least key.
type Heap = heap

// Push adds a vertex.
func (h *heap) Push(key, vertex int32) { h.push(key, vertex) }

// Pop removes the vertex with the least key.
func (h *heap) Pop() (key, vertex int32) { return h.pop() }
