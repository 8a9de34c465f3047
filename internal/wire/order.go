package wire

import "math"

// A State is how far an order has come.
type State string

// The states.
const (
	Placed    State = "PLACED"
	Paid      State = "PAID"
	Accepted  State = "ACCEPTED"
	Ready     State = "READY"
	PickedUp  State = "PICKED_UP"
	Delivered State = "DELIVERED"
	Rejected  State = "REJECTED"
	Cancelled State = "CANCELLED"
)

// Open reports whether an order in this state can still change.
func (s State) Open() bool { return s != Delivered && s != Rejected && s != Cancelled }

// AwaitsPickup reports whether the food is being cooked, or is at the counter.
func (s State) AwaitsPickup() bool { return s == Accepted || s == Ready }

// An Order is one delivery, at one version.
type Order struct {
	ID          string `json:"id"`
	State       State  `json:"state" enum:"PLACED,PAID,ACCEPTED,READY,PICKED_UP,DELIVERED,REJECTED,CANCELLED"`
	Version     int64  `json:"version" doc:"Starts at 1 and rises by one with each change."`
	Customer    string `json:"customer,omitempty"`
	Restaurant  string `json:"restaurant,omitempty"`
	Rider       string `json:"rider,omitempty"`
	Pickup      Place  `json:"pickup,omitzero"`
	Dropoff     Place  `json:"dropoff,omitzero"`
	PlacedAt    int64  `json:"placed_at,omitempty" doc:"When it was placed, or imported."`
	PaidAt      int64  `json:"paid_at,omitempty" doc:"When the payment was confirmed. An imported order has none."`
	AnswerBy    int64  `json:"answer_by,omitempty" doc:"It is cancelled, and refunded, if the restaurant has not answered by then."`
	ReadyAt     int64  `json:"ready_at,omitempty" doc:"When the food is expected to be ready."`
	AssignedAt  int64  `json:"assigned_at,omitempty" doc:"When the rider got the order."`
	PromisedAt  int64  `json:"promised_at,omitempty" doc:"Fixed when it is placed. Nine orders in ten arrive by then."`
	ETA         int64  `json:"eta,omitempty" doc:"When it is now expected at the door. Changes without a new version."`
	Near        End    `json:"near,omitempty" enum:"pickup,dropoff" doc:"Where the rider has arrived. Changes without a new version."`
	NearAt      int64  `json:"near_at,omitempty"`
	Trip        string `json:"trip,omitempty" doc:"Shared by the orders that dispatch put in one bag. An order that was assigned by hand has none."`
	Stop        int    `json:"stop,omitempty" doc:"Its place among that trip's drop-offs, from 1."`
	Bill        *Bill  `json:"bill,omitempty" doc:"An imported order has none. Not shown to the rider, or with a tracking link."`
	Cause       Cause  `json:"cause,omitempty" enum:"customer,restaurant,unanswered,rider,platform,unpaid,gone" doc:"Why it was rejected or cancelled."`
	Rescue      string `json:"rescue,omitempty" doc:"The food rescue that it buys. Such an order has no restaurant, and shows no positions."`
	RemindedAt  int64  `json:"reminded_at,omitempty" doc:"When the restaurant was reminded to answer. Changes without a new version."`
	EscalatedAt int64  `json:"escalated_at,omitempty" doc:"When agents were told that it had not. Changes without a new version."`
	TrackURL    string `json:"track_url,omitempty" doc:"Opens the order with no login. Not shown to the rider or the restaurant."`
}

// Unpaid reports whether the order was placed here and has never been paid for. To kitchens and riders, it does not exist.
func (o Order) Unpaid() bool { return o.Bill != nil && o.PaidAt == 0 }

// patience is how long past its promise an order can be before its customer may cancel it for nothing: 15 minutes.
const patience = 15 * 60 * 1000

// CustomersCause is the cause if the customer cancels at a time. The time that they took to pay, or take to open the
// door, makes no order late.
func (o Order) CustomersCause(now int64) Cause {
	if o.Near == AtDropoff {
		now = o.NearAt
	}
	if o.PaidAt != 0 && o.PromisedAt != 0 && now > o.PromisedAt+o.PaidAt-o.PlacedAt+patience {
		return ByPlatform
	}
	return ByCustomer
}

// approach is how long before an assignment a position may have been taken and still be shown: 15 minutes.
const approach = 15 * 60 * 1000

// Carrier is the rider whose positions the order's watchers see, or "" if they see none.
func (o Order) Carrier() string {
	if !o.State.Open() {
		return ""
	}
	return o.Rider
}

// ShownFrom is the time of the earliest position that the order's watchers may see. Anything older, be it where
// yesterday's shift ended or a backlog from other deliveries, is none of their business.
// The watchers of rescued food see none at all: its rider sets out from its first customer's door, or the way there.
func (o Order) ShownFrom() int64 {
	if o.Rescue != "" {
		return math.MaxInt64
	}
	return o.AssignedAt - approach
}

// forgotten is how long after it was assigned, or due if that is later, an order that is still open shows its rider: 12 hours.
const forgotten = 12 * 60 * 60 * 1000

// ShownUntil is the time of the latest position that the order's watchers may see. Without it, one deliver that was
// never sent would show them all of the rider's later shifts.
func (o Order) ShownUntil() int64 { return max(o.AssignedAt, o.ReadyAt) + forgotten }

// Shows reports whether a position of the order's rider is for its watchers.
func (o Order) Shows(position Fix) bool {
	return position.TS > 0 && o.ShownFrom() <= position.TS && position.TS <= o.ShownUntil()
}

// A Change is what one transaction did: the order and the riders that it touched, as they then stood.
type Change struct {
	Event  string  `json:"event"` // "import", "place", "pay", "shift", "resequence", a notice, or the type of the order's event
	At     int64   `json:"at"`    // when that happened
	Order  *Order  `json:"order,omitempty"`
	Riders []Rider `json:"riders,omitempty"`
}
