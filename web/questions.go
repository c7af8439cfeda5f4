package web

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

const (
	questionsPage = "/questions"
	expressionKey = "expression"
)

func questionRoutes() []route {
	return []route{
		{method: post, path: fitRoute + questionsPage, handle: onFit((*Server).saveQuestion)},
		{method: post, path: fitRoute + questionsPage + "/:question/delete", handle: onFit((*Server).removeQuestion)},
	}
}

func answerOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (*workflow.Answer, error) {
	return workflow.Ask(ctx, fit, c.QueryParam(expressionKey))
}

type questionList struct {
	Questions []workflow.Question `json:"questions"`
}

func questionsOf(_ context.Context, _ echo.Context, fit *fitcore.Fit) (questionList, error) {
	return questionList{append([]workflow.Question{}, workflow.Questions(fit)...)}, nil
}

// pageOf is the page on which such a question is asked.
func pageOf(q workflow.Question) string {
	if q.Estimate != nil {
		return estimatePage
	}
	return questionsPage
}

func savedQuestionPath(fit *fitcore.Fit, q workflow.Question) string {
	return templates.WithQuery(templates.FitPath(fit.Ref(), pageOf(q)), url.Values{"saved": {q.Name}})
}

func (s *Server) saveQuestion(c echo.Context, fit *fitcore.Fit) error {
	name, expression := strings.TrimSpace(formText(c, "name")), strings.TrimSpace(formText(c, expressionKey))
	for _, q := range workflow.Questions(fit) {
		if q.Name == name && q.Expression != expression && unconfirmed(c, name) {
			return ask(c, name+" is already "+q.Expression+". The pins and questions that use it would change with it.", "Replace it", name)
		}
	}
	answer, err := workflow.SaveQuestion(c.Request().Context(), fit, name, expression)
	if err != nil {
		return err
	}
	if fromScript(c) {
		return c.JSON(http.StatusOK, answer)
	}
	return redirect(c, savedQuestionPath(fit, answer.Question))
}

func (s *Server) removeQuestion(c echo.Context, fit *fitcore.Fit) error {
	if _, err := workflow.RemoveQuestion(c.Request().Context(), fit, param(c, "question")); err != nil {
		return err
	}
	if fromScript(c) {
		return c.NoContent(http.StatusNoContent)
	}
	page := questionsPage
	for _, q := range workflow.Questions(fit) {
		if q.Name == param(c, "question") {
			page = pageOf(q)
		}
	}
	return redirect(c, templates.FitPath(fit.Ref(), page))
}

// showQuestions answers the expression in the query, or the saved question that it names.
func (s *Server) showQuestions(c echo.Context, fit *fitcore.Fit) error {
	ctx, path := c.Request().Context(), templates.FitPath(fit.Ref(), questionsPage)
	view := templates.QuestionsView{Path: path, Expression: c.QueryParam(expressionKey)}
	for _, example := range exampleQuestions(fit) {
		view.Examples = append(view.Examples, templates.Link{Label: example, Path: templates.WithQuery(path, url.Values{expressionKey: {example}})})
	}
	view.Saved = savedQuestions(fit, func(workflow.Question) bool { return true })
	var answer *workflow.Answer
	var err error
	view.Name = c.QueryParam("saved")
	if view.Name != "" {
		answer, err = workflow.AnswerOf(ctx, fit, view.Name)
	} else if view.Expression != "" {
		answer, err = workflow.Ask(ctx, fit, view.Expression)
	}
	if err != nil {
		view.Problem = err.Error()
	} else if answer != nil {
		fillAnswer(ctx, answer, &view)
	}
	return render(c, templates.Questions(view))
}

// savedQuestions lists those that are wanted. An estimate is shown on its own page.
func savedQuestions(fit *fitcore.Fit, wanted func(workflow.Question) bool) (saved []templates.SavedQuestion) {
	for _, q := range workflow.Questions(fit) {
		row := templates.SavedQuestion{
			Name: q.Name, Expression: q.Expression, Path: savedQuestionPath(fit, q), InWords: q.Estimate != nil,
			Remove: templates.FitPath(fit.Ref(), questionsPage) + "/" + url.PathEscape(q.Name) + "/delete",
		}
		if wanted(q) {
			saved = append(saved, row)
		}
	}
	return saved
}

// exampleQuestions are about the fit's own first variables.
func exampleQuestions(fit *fitcore.Fit) []string {
	variables, _ := plots.DefaultOrder(fit)
	if len(variables) > 1 && variables[0].Name == "(Intercept)" {
		variables = variables[1:]
	}
	if len(variables) == 0 {
		return nil
	}
	first := contents.Of(fit).Spell(variables[0].Name)
	examples := []string{first + " > 0", "exp(" + first + ") - 1"}
	if len(variables) > 1 {
		examples = append(examples, first+" / "+contents.Of(fit).Spell(variables[1].Name))
	}
	return examples
}

func fillAnswer(ctx context.Context, answer *workflow.Answer, view *templates.QuestionsView) {
	fit, summary := answer.Fit, present.Summary(answer.Fit, answer.Variables, present.PageColumns)
	view.Expression, view.Notes, view.Answered = answer.Expression, answer.Notes, true
	kinds := []string{"histogram", "trace"}
	switch {
	case answer.Condition:
		kinds = nil
		view.Numbers = present.Probability(answer).Facts()
	case len(answer.Dims) == 0:
		view.Numbers = summary.Facts()[1:]
	default:
		kinds = []string{"intervals"}
		view.Table = summary.Table.Head(tableRows)
		if view.Name != "" { // only what is saved has a page
			view.Table = variableTable(fit, view.Table)
		}
		if n := len(answer.Variables); n > tableRows {
			view.Notes = append(view.Notes, "The table has the first "+present.Thousands(tableRows)+" of "+present.Count(n, "element")+". Once they are saved, the Table page has them all.")
		}
	}
	for _, kind := range kinds {
		figure := drawFigure(ctx, fit, kind, url.Values{"variables": {answer.Name}})
		figure.Unsaved = view.Name == ""
		view.Figures = append(view.Figures, figure)
	}
}
