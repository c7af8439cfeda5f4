package contents

// Handle gives contents to the type that embeds it, without adding to that type's public methods.
type Handle struct{ fit *Fit }

// Holder is a fit: the public one, which embeds a [Handle], or its contents.
type Holder interface{ contents() *Fit }

func (h *Handle) contents() *Fit { return h.fit }

func (f *Fit) contents() *Fit { return f }

func (h *Handle) hold(f *Fit) { h.fit = f }

// Of returns the contents of a fit.
func Of(h Holder) *Fit { return h.contents() }

// With returns a public fit like the given one that has these contents.
func With[F any, P interface {
	*F
	Holder
	hold(*Fit)
}](like P, f *Fit) P {
	if like.contents() == f {
		return like
	}
	copied := P(new(*like))
	copied.hold(f)
	return copied
}
