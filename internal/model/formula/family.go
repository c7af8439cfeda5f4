package formula

import (
	"maps"
	"slices"

	"github.com/mixwell/mixwell/internal/base/source"
)

// Family is one as R writes it, such as Gamma(link = "log").
type Family struct {
	Name string
	// Options are its arguments by name: link, link_sigma and so on.
	Options map[string]string
}

// ParseFamily reads a family. Its errors are of type *source.Error.
func ParseFamily(text string) (family Family, err error) {
	defer catch(&err)
	list, err := parseList("family", text)
	if err != nil {
		return family, err
	}
	if len(list) > 1 || list[0].isCall("list") {
		refuse(list[len(list)-1], "give one family here, and those of several responses in the formula: bf(y ~ x, family = poisson)")
	}
	return readFamily(list[0]), nil
}

func readFamily(e *expr) Family {
	word := func(e *expr) string {
		if len(e.args) > 0 || e.kind == callExpr {
			refuse(e, `%s is not a name; write a family as poisson or poisson(link = "log")`, e)
		}
		return e.text
	}
	refuseForeign(e)
	family, positional := Family{e.function(), map[string]string{}}, []string{"link"}
	switch {
	case e.isCall("brmsfamily"):
		positional = []string{"family", "link"}
	case e.kind != callExpr:
		word(e)
	}
	for _, arg := range e.args {
		if arg.label != "" {
			family.Options[arg.label] = word(arg)
		}
	}
	positional = slices.DeleteFunc(positional, func(name string) bool { return family.Options[name] != "" })
	for _, arg := range e.args {
		switch {
		case arg.label != "":
		case len(positional) == 0:
			refuse(arg, "name this argument of %s(), as in link_sigma = \"log\"", e.text)
		default:
			family.Options[positional[0]], positional = word(arg), positional[1:]
		}
	}
	switch {
	case e.isCall("brmsfamily") && family.Options["family"] != "":
		family.Name = family.Options["family"]
		delete(family.Options, "family")
	case e.kind != stringExpr && family.Name == "Gamma" && family.Options["link"] == "": // R's own function, whose default differs from brms's
		family.Options["link"] = "inverse"
	}
	return family
}

// setFamily gives a family to all the responses before it, as brms does. It refuses to replace one of several, which is seldom meant.
func setFamily(equations []*equation, e *expr) {
	family := readFamily(e)
	for _, q := range equations {
		if len(equations) > 1 && q.family.Name != "" && (q.family.Name != family.Name || !maps.Equal(q.family.Options, family.Options)) {
			panic(source.Errorf(e.span, "a family after several formulas is for all of them, but %s has %s already", q.response, q.family.Name).
				WithHint("give each its own, as in bf(y ~ x, family = poisson) + bf(z ~ x, family = gaussian)"))
		}
		q.family = family
	}
}
