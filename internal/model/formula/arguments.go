package formula

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
)

// arguments are those of one call, by parameter. One that was left out is nil.
// Those that "..." takes are the args of the entry of that name.
type arguments map[string]*expr

const dots = "..."

// match pairs a call's arguments with parameters as R does: by name, by the start of a name, and then by position.
//
// The signature lists the parameters in R's order. One that ends in "?" is optional, and one that ends in "!" is
// refused. "..." takes any number of unnamed arguments. Parameters after it, or after ";", take only their full names.
func match(call *expr, signature string) arguments {
	var names, positional, taken []string
	args, byNameOnly := arguments{}, false
	for parameter := range strings.FieldsSeq(signature) {
		name := strings.TrimRight(parameter, "?!")
		if name == dots {
			args[dots] = &expr{span: call.span}
		}
		if name == dots || name == ";" {
			byNameOnly = true
			continue
		}
		names = append(names, name)
		if !byNameOnly {
			positional = append(positional, name)
		}
		if !strings.HasSuffix(parameter, "!") {
			taken = append(taken, name)
		}
	}
	place := func(arg *expr, candidates []string) {
		switch {
		case len(candidates) > 1:
			refuse(arg, "%q could be %s; write the whole name", arg.label, strings.Join(candidates, " or "))
		case len(candidates) == 0 || !slices.Contains(taken, candidates[0]):
			err := source.Errorf(arg.span, "%s() has no place for this argument", call.text)
			if len(taken) > 0 {
				err = err.WithHint("its named arguments are %s", strings.Join(taken, ", "))
			}
			panic(err)
		case args[candidates[0]] != nil:
			refuse(arg, "the argument %s is given twice", candidates[0])
		}
		args[candidates[0]] = arg
	}
	free := func(prefix string) []string {
		return slices.DeleteFunc(slices.Clone(positional), func(name string) bool { return args[name] != nil || !strings.HasPrefix(name, prefix) })
	}
	for _, arg := range call.args {
		if slices.Contains(names, arg.label) {
			place(arg, []string{arg.label})
		}
	}
	for _, arg := range call.args {
		if arg.label != "" && !slices.Contains(names, arg.label) {
			place(arg, free(arg.label))
		}
	}
	for _, arg := range call.args {
		open := free("")
		switch {
		case arg.label != "":
		case len(open) == 0 && args[dots] != nil:
			args[dots].args = append(args[dots].args, arg)
		default:
			place(arg, open[:min(1, len(open))])
		}
	}
	for parameter := range strings.FieldsSeq(signature) {
		if slices.Contains(names, parameter) && args[parameter] == nil {
			refuse(call, "%s() needs its argument %q", call.text, parameter)
		}
	}
	if args[dots] != nil && len(args[dots].args) == 0 {
		refuse(call, "%s needs arguments", call)
	}
	return args
}
