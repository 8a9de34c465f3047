package roads

// lists holds a list for each of the keys 0, 1, 2 and so on, end to end.
type lists[T any] struct {
	starts []int32 // one for each key, and one more
	items  []T
}

func (l *lists[T]) keys() int32      { return int32(len(l.starts) - 1) }
func (l *lists[T]) at(key int32) []T { return l.items[l.starts[key]:l.starts[key+1]] }

// group sorts items into lists. It calls each twice, which must add the same both times.
func group[T any](keys int32, each func(add func(key int32, item T))) lists[T] {
	starts := make([]int32, keys+2)
	each(func(key int32, _ T) { starts[key+2]++ })
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	items := make([]T, starts[keys+1])
	each(func(key int32, item T) {
		items[starts[key+1]] = item
		starts[key+1]++
	})
	return lists[T]{starts[:keys+1], items}
}
