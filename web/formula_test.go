package web

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestFormulaFromPreviewToPrediction(t *testing.T) {
	const table = "y,<b>x</b>,g\n1.1,1,a\n1.9,2,a\n3.1,3,a\n3.9,4,a\n11.1,1,=b\n11.9,2,=b\n13.1,3,=b\n13.9,4,=b\n"
	const formula = "y ~ `<b>x</b>` + g"
	s := newTestServer(t, Options{})
	work(t, s, 1)
	preview := postForm(t, s, "/new/formula/table", "data", table).Body.String()
	upload := found(`name="upload" value="(\w+)"`, preview)[0]
	outline := strings.Join(slices.Collect(maps.Values(liveParts(t, postForm(t, s, "/new/live", "edit", "1", "upload", upload, "formula", formula, "reference:g", "a")))), "")
	wantContains(t, outline, "3 coefficients from 8 rows", "g=b")
	wantContains(t, postForm(t, s, "/new/live", "edit", "2", "upload", upload, "formula", "y ~ gg").Body.String(), "no column")
	words := page(t, s, "/new/formula/words?q=x&upload="+upload)
	wantContains(t, words, "`&lt;b&gt;x&lt;/b&gt;`")

	submitted := postForm(t, s, "/api/fits", "name", "f", "upload", upload, "formula", formula, "reference:g", "a", "seed", "1")
	if got := meanAfter(t, s, submitted, "g=b"); math.Abs(got-10) > 0.05 {
		t.Errorf("the effect of the second group is %v, want 10", got)
	}
	typed := page(t, s, "/fits/f/predict?at.g=%3Db&at.%3Cb%3Ex%3C/b%3E=2.55")
	wantContains(t, typed, ">12.5")
	wantContains(t, page(t, s, "/fits/f/predict?at.g=c"), "which the fitted rows do not have")
	wantContains(t, page(t, s, "/fits/f/predict.csv?upload="+upload), "g,mean,", "11.1,1,'=b,11.0")
	for _, text := range []string{preview, outline, words, typed, page(t, s, "/fits/f/regression"), page(t, s, "/fits/f/effects"), page(t, s, "/new/formula?from=f")} {
		if strings.Contains(text, "<b>x") {
			t.Errorf("a column's name became markup in\n%s", text)
		}
	}
}

func TestChosenSheetIsPreviewedAndFitted(t *testing.T) {
	book := excelize.NewFile()
	_, second := book.NewSheet("Later")
	_, third := book.NewSheet("Blank")
	var content strings.Builder
	if err := errors.Join(second, third, book.SetSheetCol("Sheet1", "A1", &[]any{"early", 1, 2}),
		book.SetSheetCol("Later", "A1", &[]any{"late", 6.9, 7, 7.1, 6.9, 7, 7.1}), book.Write(&content)); err != nil {
		t.Fatal(err)
	}
	s := newTestServer(t, Options{})
	work(t, s, 1)
	preview := postForm(t, s, "/new/formula/table", "data", content.String()).Body.String()
	wantContains(t, preview, "early", `value="Later"`)
	upload := found(`name="upload" value="(\w+)"`, preview)[0]
	wantContains(t, postForm(t, s, "/new/formula/table", "upload", upload, "sheet", "Blank").Body.String(), "empty", `value="Later"`)
	wantContains(t, page(t, s, "/new/formula/words?q=lat&sheet=Later&upload="+upload), "late")
	submitted := postForm(t, s, "/api/fits", "name", "f", "upload", upload, "sheet", "Later", "formula", "late ~ 1", "seed", "1")
	if got := meanAfter(t, s, submitted, "(Intercept)"); math.Abs(got-7) > 0.02 {
		t.Errorf("the mean is %v, want 7", got)
	}
	wantContains(t, page(t, s, "/new/formula?from=f"), `value="Later" selected`)
}
