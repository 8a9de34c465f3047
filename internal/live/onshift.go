package live

import "context"

// OnShift implements Index.
func (m *Memory) OnShift(_ context.Context, id string) (bool, error) {
	r := m.shard(id).find(id)
	if r == nil {
		return false, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.duty != offShift, nil
}

// OnShift implements Index.
func (r *Redis) OnShift(ctx context.Context, rider string) (onShift bool, err error) {
	_, err = r.read(ctx, []lookup{{rider: rider}}, func(_ string, rec *record) { onShift = rec.duty != offShift })
	return onShift, err
}
