package table

func (c *Column) numbersLike(fitted *Column) *Column {
	out := *c
	if c.Kind == Text && len(c.cells().present()) > 0 || c.Kind == Date {
		out = *c.AsText()
		out.Problem = c.cells().holds(c.cells().present()[0]) + ", but the fitted column holds numbers"
		return &out
	}
	return c.AsNumber()
}

func (c *Column) chosenNumbers(Kind) *Column { return c.AsNumber() }
