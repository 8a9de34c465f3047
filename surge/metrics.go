package surge

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	zonesAt = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "tiffin_surge_zones", Help: "Zones by how many levers are in force, or paused. Every node counts them all.",
	}, []string{"level"})
	highestStress = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "tiffin_surge_highest_stress", Help: "The stress of the worst zone. At 1, its riders are fully booked.",
	})
	unmeasured = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "tiffin_surge_stale", Help: "1 while stress has not been measured for 2 minutes, so only overrides are in force.",
	})
)

// measure sets the gauges from what this node acts on.
func (s *Service) measure() {
	var (
		levels         [Promise + 1]float64
		paused, stress float64
	)
	v, now := s.view.Load(), s.Now()
	for _, z := range s.listed(now) {
		c := s.inForce(v, z, now)
		if stress = max(stress, c.Stress); c.paused {
			paused++
		} else {
			levels[c.level]++
		}
	}
	for level, zones := range levels {
		zonesAt.WithLabelValues(fmt.Sprint(level)).Set(zones)
	}
	zonesAt.WithLabelValues("paused").Set(paused)
	highestStress.Set(stress)
	unmeasured.Set(map[bool]float64{true: 1}[v.stale(now.UnixMilli())])
}
