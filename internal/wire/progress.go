package wire

// An End is one of an order's two places.
type End string

// The ends.
const (
	AtPickup  End = "pickup"
	AtDropoff End = "dropoff"
)

// Next is where the rider must go for this order.
func (o Order) Next() (End, Place) {
	if o.State == PickedUp {
		return AtDropoff, o.Dropoff
	}
	return AtPickup, o.Pickup
}

// DropOutdated clears an estimate or an arrival that a later move has made untrue.
func (o *Order) DropOutdated() {
	if !o.State.Open() {
		o.ETA = 0
	}
	if !o.Leg().EndedBy(*o) {
		o.Near, o.NearAt = "", 0
	}
}

// A Leg is one rider's way to an order's next stop.
type Leg struct {
	to    End // "" if nobody carries the order
	since int64
}

// Leg is the one that is under way.
func (o Order) Leg() Leg {
	if o.Carrier() == "" {
		return Leg{}
	}
	next, _ := o.Next()
	return Leg{next, o.AssignedAt}
}

// EndedBy reports whether news, a version of the order, has an arrival that belongs to this leg.
func (l Leg) EndedBy(news Order) bool {
	return l.to != "" && news.Near == l.to && news.NearAt >= l.since
}

// An Estimate is a new ETA for an order, made while it was at this version.
type Estimate struct {
	Order   string `json:"order"`
	Version int64  `json:"version"`
	ETA     int64  `json:"eta"`
}
