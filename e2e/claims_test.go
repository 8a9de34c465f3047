package e2e

import (
	"path/filepath"
	"testing"

	"tiffin/internal/need"
)

func TestRedisAndKafkaBelongToOneDeploymentThroughARestoreAndAMove(t *testing.T) {
	t.Parallel()
	c, file := newCluster(t), filepath.Join(t.TempDir(), "backup.zip")
	refused := func(pattern string, flags ...string) {
		t.Helper()
		runs(t, 1, pattern, append([]string{"serve", "--data", t.TempDir(), "--mqtt", "", "--http", need.Address(t)}, flags...)...)
	}
	first := serve(t, "--redis", c.redis.URL)
	cache := c.redisClient()
	must(t, cache.FlushAll(t.Context()).Err())
	eventually(t, "an emptied Redis is claimed again", func() bool { return cache.Exists(t.Context(), "tiffin:deployment").Val() == 1 })
	runs(t, 0, "Wrote", "backup", file, "--data", first.data)
	first.stop()
	refused("--redis: it belongs to another deployment", "--redis", c.redis.URL)

	restored := t.TempDir()
	runs(t, 0, "Restored", "restore", file, "--data", restored)
	runs(t, 0, "Everything has moved", c.move(restored)...)
	c.node().start()
	refused("rider-locations: it belongs to another deployment", "--kafka", c.kafka, "--kafka-prefix", c.prefix)

	other := cache.Conn()
	defer other.Close()
	must(t, other.Select(t.Context(), 2).Err())
	must(t, other.Set(t.Context(), "tiffin:deployment", `{"v":2}`, 0).Err())
	refused("--redis: it has format 2.*run a newer one", "--redis", c.redis.URL+"/2")
}
