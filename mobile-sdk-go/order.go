package tiffin

// A Place is a point on the map, in degrees.
type Place struct {
	Lat float64 `json:"lat"`
	Lon float64 `json:"lon"`
}

// An Order is one delivery, at one version. What the server left out is empty or 0.
type Order struct {
	ID string `json:"id"`
	// State is PLACED, PAID, ACCEPTED, READY or PICKED_UP, and at the end DELIVERED, REJECTED or CANCELLED.
	State      string `json:"state"`
	Version    int64  `json:"version"`
	Customer   string `json:"customer"`
	Restaurant string `json:"restaurant"`
	Rider      string `json:"rider"`
	Pickup     *Place `json:"pickup"`
	Dropoff    *Place `json:"dropoff"`
	ReadyAt    int64  `json:"ready_at"`
	// ETA is when the food is now expected at the door, and PromisedAt is when it was promised.
	ETA        int64 `json:"eta"`
	PromisedAt int64 `json:"promised_at"`
	// Near is "pickup" or "dropoff" once the rider has arrived there, which was at NearAt.
	Near     string `json:"near"`
	NearAt   int64  `json:"near_at"`
	TrackURL string `json:"track_url"`
	// JSON is the whole order, with any fields that this SDK does not know.
	JSON string `json:"-"`
}

// Ended reports whether the order can no longer change.
func (o *Order) Ended() bool {
	return o.State == "DELIVERED" || o.State == "REJECTED" || o.State == "CANCELLED"
}

func decodeOrder(payload []byte) *Order {
	o := decode[Order](payload)
	o.JSON = string(payload)
	return o
}

// A Position is where an order's rider was at a time.
type Position struct {
	Time int64   `json:"ts"`
	Lat  float64 `json:"lat"`
	Lon  float64 `json:"lon"`
	// Accuracy is in metres, Speed in m/s and Bearing in degrees. Each is -1 if unknown.
	Accuracy float64 `json:"acc"`
	Speed    float64 `json:"speed"`
	Bearing  float64 `json:"bearing"`
}
