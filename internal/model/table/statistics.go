package table

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/base/lazy"
)

// statistic is what a row may say about other rows.
type statistic struct {
	// name is for the note on a skipped row.
	name string
	// of gives the values that it may have, as people compute it.
	of func(x []float64) []float64
	// strong are the words that seldom label a row of data, and weak those that may: Max, SD, N.
	strong, weak string
}

var (
	totals = &statistic{
		"totals", func(x []float64) []float64 { return []float64{floats.Sum(x), stat.Mean(x, nil)} }, // a total of rates is their mean
		"total|totals|sum|sums|subtotal|subtotals|sub total|grand total|overall total|summe|gesamt|insgesamt|gesamtsumme|gesamtergebnis|zwischensumme|" +
			"somme|totaux|sous total|total général|totale|totali|subtotale|somma|totales|total general|total geral|totaal|subtotaal|eindtotaal|totalt|i alt|" +
			"yhteensä|razem|ogółem|celkem|összesen|toplam|итого|всего|сумма|σύνολο|合計|合计|总计|總計|小計|小计|합계|총계|المجموع|σ|∑",
		"all|overall|combined|tot|suma|soma|summa|som|ergebnis|result|ensemble|計",
	}
	means = &statistic{
		"means", func(x []float64) []float64 { return []float64{stat.Mean(x, nil)} },
		"mean|means|avg|grand mean|overall mean|grand average|mittelwert|durchschnitt|moyenne|promedio|gemiddelde|medelvärde|gennemsnit|keskiarvo|среднее|平均|平均值|평균",
		"average|averages|ave|m|mw|mittel|media|média|średnia|průměr|ø",
	}
	statistics = []*statistic{totals, means, {
		"standard deviations", func(x []float64) []float64 { return []float64{stat.StdDev(x, nil), stat.PopStdDev(x, nil)} },
		"stdev|stddev|std dev|st dev|standard deviation|std deviation|standardabweichung|stabw|écart type|ecart type|desviación estándar|desviación típica|desvio padrão|deviazione standard|標準偏差|标准差",
		"sd|s d|std",
	}, {
		"standard errors", func(x []float64) []float64 { return []float64{stat.StdErr(stat.StdDev(x, nil), float64(len(x)))} },
		"standard error|std error|std err|stderr|standardfehler", "se|s e|sem",
	}, {
		"variances", func(x []float64) []float64 { return []float64{stat.Variance(x, nil), stat.PopVariance(x, nil)} },
		"", "variance|var|varianz|varianza",
	}, {
		"counts", func(x []float64) []float64 { return []float64{float64(len(x))} },
		"", "n|count|anzahl|nombre|effectif|aantal|recuento",
	}, {
		"medians", func(x []float64) []float64 {
			sorted := slices.Sorted(slices.Values(x))
			return []float64{(sorted[len(x)/2] + sorted[(len(x)-1)/2]) / 2}
		},
		"", "median|médiane|mediana|mediaan",
	}, {
		"minima", func(x []float64) []float64 { return []float64{slices.Min(x)} }, "", "min|minimum|mínimo|minimo",
	}, {
		"maxima", func(x []float64) []float64 { return []float64{slices.Max(x)} }, "", "max|maximum|máximo|massimo",
	}}
)

// label is what the words of a cell say that its row is.
type label struct {
	statistic *statistic
	word      string
	strong    bool
	// qualified means that there are other words, as in "North total".
	qualified bool
}

var labels = func() map[string]label {
	labels := map[string]label{}
	for _, s := range statistics {
		for word := range strings.SplitSeq(s.weak, "|") {
			labels[word] = label{statistic: s, word: word}
		}
		for word := range strings.SplitSeq(s.strong, "|") {
			labels[word] = label{statistic: s, word: word, strong: true}
		}
	}
	delete(labels, "")
	return labels
}()

var aside = lazy.Regexp(`\(.*\)$`)

// parseLabel reads cells such as "TOTAL:", "Std. dev.", "Mean (n = 20)" and "North total".
func parseLabel(text string) label {
	const longest = 60
	if len(text) > longest || strings.ContainsFunc(text, isDigit) && !strings.Contains(text, " ") {
		return label{}
	}
	if strings.HasSuffix(text, ")") {
		text = aside().ReplaceAllString(text, "")
	}
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) || r == '±' })
	if whole, ok := labels[strings.Join(words, " ")]; ok || len(words) < 2 {
		return whole
	}
	for _, word := range []string{words[0], words[len(words)-1]} {
		part := labels[word]
		if part.strong || len(word) > 1 && part.statistic != nil {
			return label{statistic: part.statistic, word: word, qualified: true}
		}
	}
	return label{}
}

// span is the rows from start up to end.
type span struct{ start, end int }

// agreement says how well the numbers of a row are a statistic of other rows.
type agreement struct {
	// agree and differ count columns. Those in which any row would agree count as neither.
	agree, differ int
	// chance is about how likely a row of data is to agree as well.
	chance float64
}

func (a agreement) holds() bool { return a.agree > 0 && a.agree >= a.differ }

// compare checks a row against the data in a span. It gives up once more than allowed columns differ.
func (s *survey) compare(row int, rows span, allowed int, statistics ...*statistic) agreement {
	a := agreement{chance: 1}
	var x []float64
	for _, column := range s.measured {
		got := s.value(column, row)
		if math.IsNaN(got) {
			continue
		}
		var example int
		x, example = s.data(x[:0], column, rows, row)
		if len(x) == 0 {
			continue
		}
		chance := s.chance(s.columns[column], row, example, got, x, statistics)
		switch {
		case chance == 0:
			a.differ++
		case chance < 1 || len(x) == 1:
			a.agree, a.chance = a.agree+1, a.chance*chance
		}
		if a.differ > allowed {
			return agreement{differ: a.differ, chance: 1}
		}
	}
	return a
}

// data appends the numbers that a column has in a span, but for one row. It also returns the row of the last.
func (s *survey) data(x []float64, column int, rows span, except int) (_ []float64, last int) {
	x = slices.Grow(x, rows.end-rows.start)
	for row := rows.start; row < rows.end; row++ {
		value := s.value(column, row)
		if row != except && !s.out[row] && !math.IsNaN(value) {
			x, last = append(x, value), row
		}
	}
	return x, last
}

// chance is 0 unless got is one of the statistics of x, to the digits that its cell shows.
// Then it is the share of the range of x that would have done as well, or of x itself.
func (s *survey) chance(c *Column, row, example int, got float64, x []float64, statistics []*statistic) float64 {
	step, dataStep := lastDigit(c.Spelling(row), got), lastDigit(c.Spelling(example), x[len(x)-1])
	for _, statistic := range statistics {
		for i, want := range statistic.of(x) {
			tolerance := step/2 + 1e-9*math.Abs(want)
			isSum := statistic == totals && i == 0
			if isSum && dataStep < 1 {
				tolerance += dataStep / 2 * math.Sqrt(float64(len(x))) // what was added had more digits than it shows
			}
			if !(math.Abs(got-want) <= tolerance) {
				continue
			}
			near := floats.Count(func(v float64) bool { return math.Abs(v-got) <= tolerance }, x)
			width := max(slices.Max(x), got) - min(slices.Min(x), got)
			if got == 0 {
				return 1
			}
			return max(float64(near)/float64(len(x)), 2*tolerance/(width+2*tolerance))
		}
	}
	if c.Kind == Number && statistics[0] == totals && groupedNumber().MatchString(c.Spelling(row)) {
		return groupedSumChance(got, x)
	}
	return 0
}

// groupedSumChance is chance for a sum such as 5.320 of 1.200, 950 and so on, whose marks are not settled yet.
func groupedSumChance(got float64, x []float64) float64 {
	sum := 0.0
	for _, v := range x {
		if v != math.Floor(v) || v < got {
			v *= 1000
		}
		sum += v
	}
	if math.Abs(sum-1000*got) > 0.5 {
		return 0
	}
	return 1 / sum
}

// lastDigit returns the value of a unit in the last place of a number as it is written.
func lastDigit(text string, x float64) float64 {
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	digits, _ := ParseNumber(strings.Join(strings.FieldsFunc(mantissa, func(r rune) bool { return !isDigit(r) }), ""))
	if x == 0 || !(digits > 0) {
		return 0
	}
	return math.Pow10(int(math.Round(math.Log10(math.Abs(x) / digits))))
}
