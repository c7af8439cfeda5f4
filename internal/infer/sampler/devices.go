package sampler

// Devices is a set of departures from Stan's published sampler. Each leaves the
// posterior exact, and docs/algorithms.md gives what it was measured to gain.
type Devices uint

// The devices.
const (
	// TimedTrajectories last for a learned time, and not until a U-turn, unless the
	// posterior has a funnel or is far from round.
	TimedTrajectories Devices = 1 << iota
	// BalancedSteps conserve the energy of a standard normal exactly, so that only
	// the posterior's departures from one limit their size.
	BalancedSteps
	// Recentring samples each effect of a hierarchy in the form, from centred to
	// non-centred, that leaves no funnel; see package reparam.
	Recentring
	// Mirroring makes each kinetic energy antithetic to the last, since group
	// scales and tails mix only as fast as the energy does.
	Mirroring
	// SplitSteps retries an unstable step as several small ones, so that a rare
	// stiff region need not set the step size everywhere.
	SplitSteps
	// OptimisedStart climbs from a start so far out that every useful step would diverge.
	OptimisedStart
	// Scouts leave a local mode that is negligible beside one found from other starts.
	Scouts
	// Resets start the windows again while a chain is still travelling, so that a
	// late arrival gets a whole warm-up.
	Resets
	// ShortTrajectories limits the depth while the metric is poor: the same
	// gradients teach more when they are spread over more refits.
	ShortTrajectories
	// LowRank lets the metric correct directions besides the coordinates' own.
	LowRank
	// Widening gives a coordinate that is far from normal the room of its variance.
	Widening
	// Coasting takes single steps through the rest of the windows once the metric has settled.
	Coasting
	// RaisedTarget aims above the requested acceptance rate after divergences,
	// since smaller steps cost less than a fit that has to be run again.
	RaisedTarget

	AllDevices = RaisedTarget<<1 - 1
)

// DeviceNames holds the name of each device, from the lowest bit.
var DeviceNames = []string{
	"timed trajectories", "balanced steps", "recentring", "mirroring", "split steps", "optimised start", "scouts",
	"resets", "short trajectories", "low rank", "widening", "coasting", "raised target",
}

func (d Devices) has(device Devices) bool { return d&device != 0 }
