package formula

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestLabelsAreMatchedAsTheTableSpellsThem(t *testing.T) {
	data := csv("y,dose,clinic,day\n1,1.0,007,05/01/2024\n2,0.50,7,20/01/2024\n3,2.0,007,13/02/2024\n")
	for term, want := range map[string][]float64{
		"I(clinic == '007')":                     {1, 0, 1},
		"I(clinic %in% '7')":                     {0, 1, 0},
		"I(dose %in% c(0.5, 2))":                 {0, 1, 1},
		"I(factor(dose) == '1.0')":               {1, 0, 0},
		"factor(dose, levels = c(2, 1, 0.5))":    {1, 0, 0},
		"day":                                    {19727, 19742, 19766},
		"I(day == '2024-01-20')":                 {0, 1, 0},
		"as.numeric(factor(dose))":               {2, 1, 3},
		"as.numeric(as.character(factor(dose)))": {1, 0.5, 2},
	} {
		if got := must(bind("y ~ "+term, data)).Mean().Columns[1]; !slices.Equal(got, want) {
			t.Errorf("%s is %v, want %v", term, got, want)
		}
	}
}

func TestNewRowsAreReadAsTheFittedOnes(t *testing.T) {
	data := csv("y,g,day,vague,k\n1,007,05/01/2024,01/02/2024,10\n2,A17,20/01/2024,03/02/2024,20\n3,T,13/02/2024,04/03/2024,30\n")
	d := must(bind(`y ~ day + as.Date(vague, "%m/%d/%Y") + as.numeric(factor(k)) + (1 | g)`, data))
	for _, g := range []string{"007", "T"} {
		frame := must(d.Apply(csv("g,day,vague,k\n" + g + ",01/03/2024,01/03/2024,20.0\n")))
		group := frame.Responses[0].Parts[0].Groups[0].Factor
		if got := fmt.Sprint(frame.Mean().Columns[1:], group.Cell(0), len(group.Levels)); got != "[[19783] [19725] [2]]"+g+"3" {
			t.Errorf("for %s the row is %s", g, got)
		}
	}
	if _, err := d.Apply(csv("g,day,vague,k\nT,01/03/2024,01/03/2024,25\n")); err == nil || !strings.Contains(err.Error(), `"25"`) {
		t.Errorf("a level that has no number gives %v", err)
	}
	if _, err := bind("y ~ vague", data); err == nil || !strings.Contains(err.Error(), "2024-02-01 or 2024-01-02") {
		t.Errorf("dates in an unknown order give %v", err)
	}
}

func TestCensoringIndicatorsAsBrmsSpellsThem(t *testing.T) {
	data := csv("y,end,code,word,event\n1,NA,-1,left,1\n2,NA,0,no,1\n3,NA,1,r,0\n4,5,2,interval,1\n5,NA,NA,NA,NA\n")
	for addition, want := range map[string][]int8{
		"cens(code, end)": {-1, 0, 1, 2}, "cens(word, y2 = end)": {-1, 0, 1, 2}, "cens(1 - event)": {0, 0, 1, 0}, "cens(event == 0)": {0, 0, 1, 0},
	} {
		d := must(bind("y | "+addition+" ~ 1", data))
		if needed, _ := d.Inputs(); !slices.Equal(d.Responses[0].Censored, want) || d.Responses[0].Censoring.Any() || len(needed) > 0 {
			t.Errorf("%s gives %v and the bounds %v, and new rows need %v", addition, d.Responses[0].Censored, d.Responses[0].Censoring, needed)
		}
	}
}

func TestOrderOfAResponseIsKnownOnlyIfGiven(t *testing.T) {
	data := csv("word,k,coded,wait\nlow,2,1 - low,1 year\nhigh,10,2 - high,6 months\n")
	for response, want := range map[string]bool{
		"word": false, "ordered(word)": false, "factor(word, labels = c('a', 'b'))": false, "as.character(k)": false, "wait": false,
		"factor(word, levels = c('low', 'high'))": true, "factor(k, labels = c('b', 'a'))": true, "cut(k, 2)": true, "coded": true, "k": true,
	} {
		if got := must(bind(response+" ~ 1", data)).Responses[0].Ordered; got != want {
			t.Errorf("%s: the order is known: %v", response, got)
		}
	}
}

func TestNotesAccountForEveryRow(t *testing.T) {
	d := must(bind("y ~ x + z", csv("A title\ny,x,z\n1,2,3\n,,\n2,,1\n3,,\n4,1,\n5,3,3\n")))
	want := []string{"2 of 6 rows used.", "Dropped rows 5, 6, where x is missing.", "Dropped row 7, where z is missing.", "Dropped row 4, where every cell is empty."}
	if !slices.Equal(d.Notes[:4], want) {
		t.Errorf("the notes are %q", d.Notes)
	}
}
