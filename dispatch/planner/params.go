package planner

import "time"

// Params are the facts of an operation that the planner cannot see in a snapshot. Start from Defaults.
type Params struct {
	// The time spent at a restaurant, and at each door. The food changes hands halfway through.
	PickupService, DropoffService time.Duration

	Capacity int           // of a rider who states none
	Reach    float64       // metres in a straight line: nobody is sent further to a pickup; zero for no limit
	MaxDelay time.Duration // the most that sharing a bag may add to any customer's wait
	Memory   time.Duration // how far back Snapshot.Demand should reach
	Lead     time.Duration // how long before Trip.SetOff a trip is Due: time for a round and the rider's answer
}

// Defaults returns the parameters that Tiffin dispatches with.
func Defaults() Params {
	return Params{
		PickupService: 4 * time.Minute, DropoffService: 4 * time.Minute,
		Capacity: 3, MaxDelay: 30 * time.Minute, Memory: 3 * time.Hour, Lead: 30 * time.Second,
	}
}
