package web

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/report"
	"github.com/mixwell/mixwell/templates"
)

// carriedKeys are the parts of a view that follow the user from page to page.
var carriedKeys = []string{"variables", "hide", "brush", "transform"}

// carried returns the part of a view that a link takes along. A plot that ranks
// all variables sets the chosen ones aside, and the next page takes them up again.
func carried(query url.Values, toRanking bool) url.Values {
	chosen := query["variables"]
	if len(chosen) == 0 {
		chosen = query[asideKey]
	}
	if toRanking {
		return changed(changed(only(query, carriedKeys...), "variables"), asideKey, chosen...)
	}
	return changed(only(query, carriedKeys...), "variables", chosen...)
}

const (
	asideKey    = "aside"
	worstKey    = "worst" // asks for the variables that mix worst
	worstShown  = 6
	mostMatches = 40
)

var (
	variablesOption = plots.Option{Key: "variables", Label: "Variables", Type: "variables"}
	hideOption      = plots.Option{Key: "hide"}
)

// newControls makes the form that chooses what the page at path shows, with a
// notice for each choice that leaves something out or marks it.
func newControls(ctx context.Context, fit *fitcore.Fit, path string, query url.Values, options []plots.Option) templates.ControlsView {
	view := templates.ControlsView{Path: path, Query: query, Options: slices.Clone(options), Chains: fit.Chains()}
	parsed, _ := plots.ParseOptions(query) // the figure or table reports what is wrong, and the other fields stay
	view.Hidden = parsed.Hidden
	if _, err := parsed.Shown(fit); err == nil && len(parsed.Hidden) > 0 {
		chains := strings.Fields(strings.Trim(fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(parsed.Hidden)))), "[]"))
		text := fmt.Sprintf("%s %s %s hidden, and left out of every number here.",
			english.PluralWord(len(chains), "Chain", ""), english.WordSeries(chains, "and"), english.PluralWord(len(chains), "is", "are"))
		view.Notices = append(view.Notices, templates.Notice{Text: text, Undo: "Show all chains", Path: without(path, query, "hide")})
	}
	for i, option := range view.Options {
		switch {
		case option.Key == "variables" && fit.Length() > 0 && !fit.Settings.Algorithm.Approximate():
			view.WorstPath = templates.WithQuery(path, changed(changed(query, "page"), worstKey, "1"))
		case option.Key == "from" && (parsed.From != nil || parsed.To != nil):
			view.Notices = append(view.Notices, templates.Notice{Text: "Only some iterations are shown.", Undo: "Zoom out", Path: without(path, query, "from", "to")})
		case option.Type == "predictor":
			view.Options[i].Type, view.Options[i].Choices = "choice", fit.Predictors
			if option.Key == "group" {
				view.Options[i].Choices = append([]string{"-"}, fit.Predictors...)
			}
		case slices.Contains([]string{"response", "parameter", "time"}, option.Type):
			view.Options[i] = modelOption(ctx, fit, parsed.Observed, option)
		case option.Key == "observed":
			suggestData(ctx, fit, parsed, view.Options)
		}
	}
	return view
}

// modelOption fills in an option from a formula's model, or hides it if the model leaves nothing to choose.
func modelOption(ctx context.Context, fit *fitcore.Fit, response string, option plots.Option) plots.Option {
	model, err := contents.Of(fit).Estimator(ctx, response)
	switch {
	case err != nil:
		option.Type = "hidden"
	case option.Type == "response" && len(model.Responses) > 1:
		option.Type, option.Default, option.Choices = "choice", model.Responses[0], model.Responses
	case option.Type == "parameter":
		option.Type, option.Choices = "choice", model.Parameters
	case option.Type == "time" && model.Followed != nil:
		option.Type = "number"
	default:
		option.Type = "hidden"
	}
	return option
}

// without is the address of the page at path, less some keys of its query.
func without(path string, query url.Values, keys ...string) string {
	for _, key := range keys {
		query = changed(query, key)
	}
	return templates.WithQuery(path, query)
}

// afresh is the way out of a view that cannot be shown, whose fault may lie in a choice that has no field.
func afresh(path string, query url.Values) []templates.Notice {
	if len(query) == 0 {
		return nil
	}
	return []templates.Notice{{Text: "Correct the choice, or", Undo: "reset this view", Path: path}}
}

// figureNotices says what the main figure of the page at path marks.
func figureNotices(path string, query url.Values, figure templates.FigureView) []templates.Notice {
	if figure.Problem != "" {
		return afresh(path, query)
	}
	if figure.Marked == nil {
		return nil
	}
	parsed, _ := plots.ParseOptions(query) // the figure was drawn from them
	var ranges []string
	for _, b := range parsed.Brushes {
		ranges = append(ranges, present.Join(present.Figure(b.Low), " to ", present.Figure(b.High)).Shown()+" in "+strings.TrimSpace(strings.Replace(b.By, ":", " ", 1)))
	}
	wording := "Draws from %s are marked."
	if *figure.Marked == 0 {
		wording = "No draw here lies from %s."
	}
	return []templates.Notice{{Text: fmt.Sprintf(wording, english.WordSeries(ranges, "and from")), Undo: "Clear the marks", Path: without(path, query, "brush")}}
}

// suggestData shows which pair a check uses, and offers the data variables that
// run over its observations. Any other can still be typed.
func suggestData(ctx context.Context, fit *fitcore.Fit, chosen plots.Options, options []plots.Option) {
	predictions, err := workflow.PredictionsOf(ctx, fit, workflow.Pair{Observed: chosen.Observed, Predicted: chosen.Predicted})
	if err != nil {
		return // the figure says why
	}
	covariates, _ := workflow.Covariates(ctx, fit, len(predictions.Values))
	names := lists.Map(covariates[:min(len(covariates), mostMatches)], func(covariate *workflow.Covariate) string { return covariate.Name })
	inUse := map[string]string{"observed": workflow.ObservedName(fit, predictions.Observed), "predicted": predictions.Predicted}
	for i, option := range options {
		options[i].Default = cmp.Or(inUse[option.Key], option.Default)
		if option.Type == "data" {
			options[i].Choices = names
		}
	}
}

// hiddenSuffix says in a file's name which chains it leaves out.
func hiddenSuffix(query url.Values) string {
	if query.Get("hide") == "" {
		return ""
	}
	return " without chain " + strings.Join(query["hide"], ",")
}

// withoutHidden returns the view of a fit that lacks the chains that the query hides.
func withoutHidden(fit *fitcore.Fit, query url.Values) (*fitcore.Fit, error) {
	options, err := plots.ParseOptions(only(query, "hide"))
	if err != nil {
		return nil, err
	}
	return options.Shown(fit)
}

// goToWorst redirects to the page at path, showing those of the verdict's variables that have the highest R-hat.
func goToWorst(c echo.Context, fit *fitcore.Fit, path string, count int) error {
	query := changed(changed(c.QueryParams(), worstKey), asideKey)
	fit, err := withoutHidden(fit, query)
	if err != nil {
		return err
	}
	byRhat := url.Values{"sort": {"rhat"}, "order": {"descending"}}
	rows, err := report.Summarise(c.Request().Context(), fit, contents.Of(fit).Checked(), byRhat)
	if err != nil {
		return err
	}
	worst := lists.Map(rows[:min(len(rows), count)], func(row fitcore.VariableSummary) string { return row.Name })
	return redirect(c, templates.WithQuery(path, changed(query, "variables", worst...)))
}

// searchVariables completes what is typed in a picker: whole arrays and scalars first, then elements.
func (s *Server) searchVariables(c echo.Context, fit *fitcore.Fit) error {
	text, single := c.QueryParam("q"), c.QueryParam("single") != ""
	var matches []templates.Match
	if strings.ContainsAny(text, "*:") && !single {
		selected, err := fit.Select(text)
		if err == nil {
			matches = append(matches, templates.Match{Value: text, Note: present.Count(len(selected), "variable")})
		}
	}
	all := append(slices.Clip(contents.Of(fit).Stored()), contents.Of(fit).Asked()...)
	base, _, indexed := strings.Cut(text, "[")
	if indexed && fit.Has(base) {
		all = fit.Variables()
	}
	text = strings.ToLower(text)
	contains := func(name string) bool { return strings.Contains(strings.ToLower(name), text) }
	if !single {
		sizes := map[string]int{}
		for _, v := range all {
			if v.Name != v.Base {
				sizes[v.Base]++
			}
		}
		bases := slices.Clone(contents.Of(fit).Bases())
		slices.SortStableFunc(bases, func(a, b string) int { return cmp.Compare(samplerRank(a), samplerRank(b)) })
		for _, base := range bases {
			if contains(base) && len(matches) < mostMatches {
				matches = append(matches, templates.Match{Value: base, Note: arrayNote(sizes[base])})
			}
		}
	}
	for _, v := range all {
		if len(matches) >= mostMatches {
			break
		}
		if (v.Name != v.Base || single) && (text != "" || v.Block != fitcore.Sampler) && contains(v.Name) {
			matches = append(matches, templates.Match{Value: v.Name})
		}
	}
	return render(c, templates.Matches(matches))
}

// samplerRank sorts the sampler's columns, whose names end in two underscores, last.
func samplerRank(name string) int { return len(name) - len(strings.TrimSuffix(name, "__")) }

func arrayNote(size int) string {
	if size == 0 {
		return ""
	}
	return "all " + strconv.Itoa(size)
}
