package types

import "testing"

// arguments returns the parameter types of a signature that has no open parts.
func arguments(t *testing.T, list string) []Type {
	t.Helper()
	parsed, err := parseTemplate(list + " => void")
	if err != nil {
		t.Fatal(err)
	}
	var b binding
	var args []Type
	for _, part := range parsed.parts {
		arg := b.build(part)
		if part.kind == Function {
			arg = Type{Kind: Function, Func: &Signature{Result: b.build(part.result)}}
			for _, param := range part.parts {
				arg.Func.Params = append(arg.Func.Params, Param{b.build(param), param.data})
			}
		}
		args = append(args, arg)
	}
	return args
}

func TestMatch(t *testing.T) {
	const solver = "((real, ...) => real, data real, ...) => vector"
	for _, tc := range []struct{ signature, args, want string }{
		{"(real, complex) => real", "(int, int)", "(real, complex) => real"},
		{"(int) => real", "(real)", ""},
		{"(real) => real", "(real, real)", ""},
		{"(reals, reals) => reals", "(int, real)", "(real, real) => real"},
		{"(reals, reals) => ints", "(array[] int, real)", "(array[] real, real) => array[] int"},
		{"(reals) => real", "(matrix)", ""},
		{"(vectors, matrix) => vectors", "(row_vector, matrix)", "(row_vector, matrix) => vector"},
		{"(vectors) => vectors", "(array[] row_vector)", "(array[] row_vector) => array[] vector"},
		{"(array[] T, array[] T) => T", "(array[,] int, array[,] real)", "(array[,] real, array[,] real) => array[] real"},
		{"(array[] T) => T", "(vector)", ""},
		{"(T, T) => T", "(tuple(int, real), tuple(real, int))", "(tuple(real, real), tuple(real, real)) => tuple(real, real)"},
		{"(V, V) => V where V = vector | matrix", "(vector, matrix)", ""},
		{"(V) => V where V = complex_vector | matrix", "(vector)", "(complex_vector) => complex_vector"},
		{solver, "((real, data vector, real) => real, int, vector, int)", "((real, data vector, real) => real, data real, data vector, real) => vector"},
		{solver, "((real, vector) => real, real)", ""},
		{solver, "((real) => int, real)", ""},
		{solver, "((complex) => real, real)", ""},
	} {
		got := ""
		if m, ok := (&Overload{Signature: tc.signature}).Match(arguments(t, tc.args)); ok {
			got = m.String()
		}
		if got != tc.want {
			t.Errorf("%s on %s = %q, want %q", tc.signature, tc.args, got, tc.want)
		}
	}
}

func TestResolveTakesFewestPromotions(t *testing.T) {
	overloads := []*Overload{{Signature: "(complex) => complex"}, {Signature: "(real) => real"}, {Signature: "(reals) => int"}}
	if m, ok := Resolve(overloads, arguments(t, "(int)")); !ok || m.Overload != overloads[1] || m.Promotions != 1 {
		t.Errorf("got %+v, %v", m, ok)
	}
}

func FuzzSignature(f *testing.F) {
	for _, seed := range []string{"(array[,] T, data reals, ...) => tuple(T, int) where T = real | vector", "(real", "real", "(array", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		o := &Overload{Signature: text}
		if _, ok := o.Match([]Type{Real.Type()}); ok && o.Validate() != nil {
			t.Errorf("the malformed %q matches", text)
		}
	})
}
