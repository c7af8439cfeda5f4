package web

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/a-h/templ"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/advice"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

// How much of a large model the editor shows.
const (
	liveEstimates = 16
	livePriors    = 8
)

func mainVariables(fit *fitcore.Fit, most int) []fitcore.Variable {
	variables, _ := plots.DefaultOrder(fit)
	return variables[:min(len(variables), most)]
}

// figureQuery asks for a figure as wide as the editor's columns, so that its text keeps its size.
func (e *liveEdit) figureQuery() url.Values {
	const narrowest, widest = 320, 760
	width, _ := strconv.Atoi(e.c.FormValue("width"))
	return url.Values{"width": {strconv.Itoa(min(max(width, narrowest), widest))}, "title": {"-"}}
}

func (e *liveEdit) figure(fit *fitcore.Fit, kind string, query url.Values) templates.FigureView {
	view := drawFigure(e.ctx, fit, kind, query)
	view.Unsaved = true
	return view
}

// showEstimates sends a fit's verdict with its estimates, so that neither is seen without the other.
func (e *liveEdit) showEstimates(fit *fitcore.Fit, before *draft) error {
	diagnosis, err := fit.Diagnose(e.ctx)
	if err != nil {
		return err
	}
	variables, query := mainVariables(fit, liveEstimates), e.figureQuery()
	summary, err := fit.SummaryOf(e.ctx, variables)
	if err != nil {
		return err
	}
	var ghost *fitcore.Fit
	var had []fitcore.Variable
	earlier := &fitcore.Summary{}
	ghosted := before != nil && workflow.OnOneScale(e.ctx, fit, before.Fit)
	for i := 0; ghosted && i < len(variables); i++ {
		if v, ok := before.Variable(variables[i].Name); ok {
			ghost, had = before.Fit, append(had, v)
		}
	}
	if ghost != nil {
		earlier, err = ghost.SummaryOf(e.ctx, had)
	}
	if err != nil {
		return err
	}
	options, err := plots.ParseOptions(query)
	if err != nil {
		return err
	}
	options.Variables = draws.Names(variables)
	view := templates.FigureView{Kind: "intervals", Unsaved: true}
	figure, err := plots.DrawEdit(e.ctx, fit, ghost, options)
	fillFigure(&view, figure, err)
	if before != nil && !ghosted && view.Problem == "" {
		view.Problem = "The estimates before were on another scale, and are not shown."
	}
	estimates := present.Edited(fit, summary.Variables, ghost, earlier.Variables)
	all := len(fit.Parameters())
	if all > len(variables) {
		estimates.Help = "These are " + strconv.Itoa(len(variables)) + " of " + present.Count(all, "parameter") + "."
	}
	verdict := present.Diagnosis(diagnosis)
	if fit.Status.Active() { // the remedy for too few draws is to wait
		verdict.Findings = nil
	}
	e.send("live-verdict", templates.LiveVerdict(verdict, rerunRemedies(diagnosis)))
	e.send("live-estimates", templates.BareFigure(view))
	e.send("live-numbers", templates.Result(estimates))
	return nil
}

// rerunRemedies has, for each finding that other settings mend, the button that enters them.
func rerunRemedies(d *fitcore.Diagnosis) []templates.Edit {
	edits := make([]templates.Edit, len(d.Findings))
	for i, f := range d.Findings {
		if f.Rerun != nil {
			fields, wording := rerunFields(f.Rerun)
			edits[i] = templates.Edit{Label: "Use " + wording, Fields: fields}
		}
	}
	return edits
}

// triesRemedies is false for a slow model, until the user asks with its review in view.
func (e *liveEdit) triesRemedies() bool {
	return !e.s.options.NoWork && (!e.slow || !e.sampled && e.c.FormValue("asked") != "")
}

func (e *liveEdit) review() templ.Component {
	review, err := workflow.ReviewOf(e.ctx, e.current.Fit)
	if err != nil {
		return templates.NoReview(err.Error())
	}
	view := templates.ReviewView{Judgement: present.Review(review), CanRemedy: !e.s.options.NoWork, Quick: e.triesRemedies()}
	for _, m := range review.Findings {
		evidence := evidenceOf(m, changed(e.figureQuery(), "height", "250"))
		view.Figures = append(view.Figures, e.figure(e.current.Fit, evidence.Kind, evidence.Query))
	}
	return templates.LiveReview(view)
}

// showRemedies comes last, since it fits each change that a finding suggests.
func (e *liveEdit) showRemedies() {
	review, err := workflow.ReviewOf(e.ctx, e.current.Fit)
	if err != nil || !e.triesRemedies() {
		return
	}
	remedies, err := workflow.Remedies(e.ctx, e.current.Fit, nil)
	for i := range review.Findings {
		at := slices.IndexFunc(remedies, func(r workflow.Remedy) bool { return r.Finding == i })
		part := templates.NoRemedy()
		switch {
		case err != nil:
			part = templates.Problem(err.Error())
		case at >= 0 && remedies[at].Repeated:
			part = present.Paragraphs("note", present.RemedyGain(remedies[at]))
		case at >= 0:
			part = templates.LiveRemedy(editOf(remedies[at].Change), present.RemedyGain(remedies[at]))
		}
		e.send(templates.RemedyPart(i), part)
	}
}

// editOf enters a changed model into the editor.
func editOf(change workflow.Change) templates.Edit {
	fields := url.Values{"program": {change.Program}}
	if change.Formula != nil {
		f := change.Formula
		fields = url.Values{"formula": {f.Text}, "link": {f.Link}, "prior": priorValues(f.Priors)}
		fields.Set("family", cmp.Or(f.Family, regress.Families[0].Name))
	}
	return templates.Edit{Label: advice.Capitalized(change.Label), Fields: fields}
}

// priorValues are the text of the priors' field, and then the value of their box if it is to be ticked.
func priorValues(priors []string) []string {
	values := []string{templates.WrittenPriors(priors)}
	if slices.Contains(priors, "flat") {
		values = append(values, "flat")
	}
	return values
}

// accuracy says what the last edit changed, and what that did to the elpd.
func (e *liveEdit) accuracy() templ.Component {
	var view templates.AccuracyView
	if e.before != nil {
		view.Changes = workflow.Changes(e.before.request, e.current.request)
	}
	loo, err := workflow.LooOf(e.ctx, e.current.Fit)
	if err != nil { // the predictive check offers to add what a program lacks
		return templates.LiveAccuracy(view)
	}
	view.Facts = []present.Fact{{Label: "elpd", Cell: present.Elpd(loo)}}
	n := len(loo.Unreliable)
	if n > 0 {
		view.Notes = []string{"The elpd is rough: Pareto k is too high for " + present.Count(n, "observation") + "."}
	}
	if e.before == nil {
		return templates.LiveAccuracy(view)
	}
	now, before := *e.current.Fit, *e.before.Fit
	now.Name, before.Name = "now", "before"
	comparison, err := workflow.Compare(e.ctx, &now, &before)
	if err != nil {
		view.Reading = "No change in elpd can be given: " + err.Error() + "."
		was, is := observations(e.before.Fit), observations(e.current.Fit)
		if was != is && was > 0 {
			view.Reading = "The elpd before was of " + present.Count(was, "observation") + ", so the two cannot be compared."
		}
		return templates.LiveAccuracy(view)
	}
	gain, reading := present.Gain(comparison, now.Name)
	view.Facts, view.Reading = append(view.Facts, present.Fact{Label: "Change in elpd", Cell: gain}), reading
	view.Notes = append(view.Notes, comparison.Notes...)
	return templates.LiveAccuracy(view)
}

// predictiveCheck draws the first kind that suits the response, or offers the lines that a program lacks for it.
func (e *liveEdit) predictiveCheck() templ.Component {
	fit, query := e.current.Fit, e.figureQuery()
	query.Set("height", "250")
	kinds := []string{"survival", "ppc-calibration", "ppc-rootogram", "ppc-density"}
	if e.c.FormValue("prior-only") != "" {
		query.Set("prior", "1")
		kinds = []string{"ppc-ecdf"} // which a few wild replicates do not flatten
	}
	var figure templates.FigureView
	for _, suited := range linkedFigures(e.ctx, fit, nil, kinds...) {
		figure = e.figure(fit, suited.Kind, query)
		if figure.Problem == "" {
			break
		}
	}
	var add templates.Edit
	r := e.current.request
	if r.Formula == nil {
		_ = workflow.AddCheckQuantities(&r) // whatever can be written is offered
		if !slices.Equal(r.Program.Content, e.current.request.Program.Content) {
			add = templates.Edit{Label: "Add y_rep and log_lik", Fields: url.Values{"program": {string(r.Program.Content)}}}
		}
	}
	return templates.LiveCheck(figure, add)
}

func (e *liveEdit) priors() templ.Component {
	query := changed(e.figureQuery(), "variables", draws.Names(mainVariables(e.current.Fit, livePriors))...)
	query.Set("prior", "1")
	return templates.LivePriors(e.figure(e.current.Fit, "posterior", query), e.ownPriors())
}

func (e *liveEdit) sliders() templ.Component {
	fit, r := e.current.Fit, e.current.request
	priors, _ := workflow.AdjustablePriors(e.ctx, fit) // the program has been fitted, so it can be read
	priors = priors[:min(len(priors), liveEstimates)]
	if r.Formula != nil {
		return templates.Sliders("prior", priors)
	}
	for i, p := range priors { // a browser counts UTF-16 units
		priors[i].Offset = len(utf16.Encode([]rune(string(r.Program.Content[:min(p.Offset, len(r.Program.Content))]))))
	}
	return templates.Sliders("program", priors)
}

// ownPriors offers each coefficient that shares a prior one of its own, which starts as wide as the shared one leaves it.
func (e *liveEdit) ownPriors() (edits []templates.Edit) {
	fit := e.current.Fit
	outline, err := workflow.OutlineOf(e.ctx, fit)
	if err != nil { // it is a program
		return nil
	}
	prior, err := workflow.Prior(e.ctx, fit)
	if err != nil { // a flat prior has no width
		return nil
	}
	for _, v := range mainVariables(prior, livePriors) {
		hasOwn := slices.ContainsFunc(fit.Priors, func(p fitcore.Prior) bool { return p.Name == v.Name || strings.HasPrefix(p.Name, v.Name+" ") })
		if hasOwn || !slices.Contains(outline.Coefficients, v.Name) {
			continue
		}
		summary, err := prior.SummaryOf(e.ctx, []fitcore.Variable{v})
		if err != nil {
			return nil
		}
		s := summary.Variables[0]
		line := v.Name + " ~ normal(" + present.Rounded(s.Median, s.MAD).Text + ", " + present.Rounded(s.MAD, s.MAD/10).Text + ")"
		edits = append(edits, templates.Edit{Label: v.Name, Fields: url.Values{"prior": priorValues(append(slices.Clip(fit.Formula.Priors), line))}})
	}
	return edits
}
