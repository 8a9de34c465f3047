package planner

import "time"

// Result is a plan for a region. Only its Due trips and its moves are to be acted on: the rest may change next round.
// An open order that is in no trip and not Stranded is waiting for a rider who has other work first.
type Result struct {
	Trips    []Trip   // at most one a rider, each with at least one order that the rider does not hold yet
	Moves    []Move   // advice to idle riders
	Stranded []string // orders that none of the snapshot's riders can take

	explain func(Trip) Explanation
}

// Trip is one visit to a restaurant and the drop-offs that follow.
type Trip struct {
	Rider  string
	Stops  []Stop    // in drop-off sequence, with the orders that the rider already holds
	SetOff time.Time // the latest start that does not delay the pickup; never before Now or the rider's Free
	Pickup time.Time
	Due    bool // its moment has come: offer it now
}

// Stop is a drop-off.
type Stop struct {
	Order   string
	Dropoff time.Time
	Held    bool // the rider has accepted it already
}

// Move advises a rider with no trip to go to a pickup from the snapshot's demand.
type Move struct {
	Rider string
	To    Point
	Via   Point // To, or a pickup a few minutes along the way: as far as to send a rider who cannot be turned round
}

// Explanation tells why a trip went to its rider.
type Explanation struct {
	Why        string      `json:"why"`
	Candidates []Candidate `json:"candidates"` // the best few and the winner, lowest score first
}

// Candidate is a rider who was considered for a trip. Scores are in minutes, and lower is better.
type Candidate struct {
	Rider   string   `json:"rider"`
	Score   float64  `json:"score"` // the sum of Parts
	Parts   []Part   `json:"parts"`
	Chosen  bool     `json:"chosen"`
	Instead []string `json:"instead,omitempty"` // the orders that the plan gives this rider instead
}

// Part is one named term of a score.
type Part struct {
	Name    string  `json:"name"`
	Minutes float64 `json:"minutes"`
}

// Explain tells why one of the result's trips went to its rider. The work is done only when it is called.
func (r Result) Explain(trip Trip) Explanation { return r.explain(trip) }
