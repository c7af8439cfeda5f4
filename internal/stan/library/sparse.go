package library

import (
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Matrices in compressed sparse row form: the values w, their columns v, and
// where each row starts, u, all counted from 1.

func init() {
	for k, part := range []struct{ name, result string }{{"w", "vector"}, {"v", "array[] int"}, {"u", "array[] int"}} {
		define("csr_extract_"+part.name, func(c *Call) value.Value { return compressRows(c)[k] }, "(matrix) => "+part.result)
	}
	define("csr_extract", func(c *Call) value.Value { return value.Tuple(compressRows(c)) },
		"(matrix) => tuple(vector, array[] int, array[] int)")
	define("csr_to_dense_matrix", func(c *Call) value.Value {
		out := c.Alloc(c.Int(0), c.Int(1))
		c.sparseRows(func(i int, values []number, columns []int) {
			for k, j := range columns {
				out[i*c.Int(1)+j-1] = values[k]
			}
		})
		return value.New(out, c.Int(0), c.Int(1))
	}, "(int, int, vector, array[] int, array[] int) => matrix")
	define("csr_matrix_times_vector", func(c *Call) value.Value {
		c.mustAgree("the number of columns and the vector's length", c.Int(1), c.Args[5].Len())
		out := c.Alloc(c.Int(0))
		var picked []number
		c.sparseRows(func(i int, values []number, columns []int) {
			picked = picked[:0]
			for _, j := range columns {
				picked = append(picked, c.Args[5].At(j-1))
			}
			out[i] = c.Dot(values, picked)
		})
		return value.Vector(out)
	}, "(int, int, vector, array[] int, array[] int, vector) => vector")
}

func compressRows(c *Call) []value.Value {
	a, rows, columns := c.Matrix(0)
	var w []number
	v, u := []int{}, []int{0}
	for i := range rows {
		for j, x := range a[i*columns:][:columns] {
			if c.Need(x) != 0 {
				w, v = append(w, x), append(v, j)
			}
		}
		u = append(u, len(w))
	}
	return []value.Value{value.Vector(w), intArray(v, 1), intArray(u, 1)}
}

// sparseRows checks the arguments (rows, columns, w, v, u) and visits each row.
func (c *Call) sparseRows(visit func(i int, values []number, columns []int)) {
	w, v, u := c.Args[2].Reals(), c.Ints(3), c.Ints(4)
	c.mustAgree("the number of rows and the length of u less one", c.Int(0), len(u)-1)
	c.mustAgree("the lengths of w and v", len(w), len(v))
	c.mustAgree("the length of w and the last of u less one", len(w), u[len(u)-1]-1)
	for _, j := range v {
		c.checkRun(j, 1, c.Int(1))
	}
	for i := range len(u) - 1 {
		from := c.checkRun(u[i], u[i+1]-u[i], len(w))
		visit(i, w[from:u[i+1]-1], v[from:u[i+1]-1])
	}
}
