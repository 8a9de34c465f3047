package planner

const (
	counterSize              = 32
	tileSize                 = 24
	shortestSample           = 500
	fastestPace, slowestPace = 1.0 / 2000, 1.0 / 30
	negligible               = 1e-6
)

var (
	optimism         = 0.8
	lateRank         = 1.0
	shortlistSize    = 12.0
	enoughSpare      = 4.0
	followed         = 4.0
	shiftMargin      = 2.0
	patience         = 60.0
	emptyWeight      = 0.05
	cooking          = 20.0
	reluctanceWeight = 4.0
	idleWeight       = 0.005
	longestIdle      = 120.0
	passes           = 4.0
	depths           = 2.0
	unmatchedWait    = 12.0
	longestRoute     = 5.0
	placeMemory      = 120.0
	rateMemory       = 30.0
	typicalTrip      = 20.0
	priceAtFullLoad  = 0.6
	pricePower       = 1.0
	highestPrice     = 3.0
	backSites        = 8.0
	backWeight       = 0.5
	postHorizon      = 15.0
	postShift        = 15.0
	postWindow       = 40.0
	postShare        = 1.0
	postRiders       = 10.0
	postBusy         = 1.0
	longestMove      = 25.0
	shortestMove     = 2.0
	hopLength        = 3.0
	hopDetour        = 1.0
	drift            = 0.0
	driftOwn         = 0.5
	driftSites       = 8.0
	driftAway        = 1.0
	driftCost        = 0.2
)
