package fitcore

import "fmt"

// rowsKept returns how many draws of each phase a fit keeps, in all its chains.
func (t *target) rowsKept(s Settings) (sampling, warmup int) {
	sampling = s.Chains * s.kept(s.Draws)
	switch {
	case t.dim == 0:
		return sampling, 0
	case s.Algorithm == Optimize:
		return 1, 0
	case s.Algorithm.Approximate():
		return sampling, 0
	}
	return sampling, s.Chains * s.kept(s.Warmup)
}

// checkSize refuses a fit over [MaxValues]. A draw of warm-up counts with all its
// parameters, whether or not they are kept.
func (t *target) checkSize(s Settings) error {
	sampling, warmup := t.rowsKept(s)
	values := sampling*len(t.variables) + warmup*countOf(t.variables, isSampled)
	if values > MaxValues {
		return fmt.Errorf("%d variables would make %d values, warm-up included, and the limit is %d: ask for fewer draws or less warm-up, thin them, or declare fewer variables",
			len(t.variables), values, MaxValues)
	}
	return nil
}

// checkRoom refuses a fit that is over the limit, or that the disk cannot hold.
func (ws *Workspace) checkRoom(t *target, s Settings) error {
	if err := t.checkSize(s); err != nil {
		return err
	}
	sampling, warmup := t.rowsKept(s)
	leading := len(nutsColumns)
	if t.dim == 0 || s.Algorithm.Approximate() {
		leading = 0
	}
	return ws.store.CheckRoom(sampling*(leading+len(t.variables)) + warmup*(leading+len(warmupVariables(t.variables))))
}
