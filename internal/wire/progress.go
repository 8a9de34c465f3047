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
	if next, _ := o.Next(); o.Carrier() == "" || o.Near != next || o.NearAt < o.AssignedAt {
		o.Near, o.NearAt = "", 0
	}
}

// An Estimate is a new ETA for an order, made while it was at this version.
type Estimate struct {
	Order   string `json:"order"`
	Version int64  `json:"version"`
	ETA     int64  `json:"eta"`
}
