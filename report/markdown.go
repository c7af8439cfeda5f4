package report

import (
	"context"
	"io"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Markdown renders a user's notes or caption. They may come from someone
// else's bundle, so HTML in them stays text, script links lose their address,
// and an image becomes a link, since a report must fetch nothing.
func Markdown(source string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		return goldmark.New(
			goldmark.WithParser(withoutHTML()),
			goldmark.WithExtensions(extension.Strikethrough, extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		).Convert([]byte(source), w)
	})
}

// withoutHTML is CommonMark's parser less its two rules for HTML, which
// goldmark would otherwise drop from the text.
func withoutHTML() parser.Parser {
	keep := func(all []util.PrioritizedValue, unwanted any) (kept []util.PrioritizedValue) {
		for _, rule := range all {
			if rule.Value != unwanted {
				kept = append(kept, rule)
			}
		}
		return kept
	}
	return parser.NewParser(
		parser.WithBlockParsers(keep(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(keep(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithASTTransformers(util.Prioritized(fitIntoPage{}, 0)),
	)
}

// fitIntoPage turns images into links, and puts headings below the page's own.
type fitIntoPage struct{}

func (fitIntoPage) Transform(document *ast.Document, _ text.Reader, _ parser.Context) {
	var images []*ast.Image
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // never fails
		if image, ok := node.(*ast.Image); ok && entering {
			images = append(images, image)
		}
		if heading, ok := node.(*ast.Heading); ok && entering {
			heading.Level = min(heading.Level+2, 6)
		}
		return ast.WalkContinue, nil
	})
	for _, image := range images {
		link := ast.NewLink()
		link.Destination = image.Destination
		for image.HasChildren() {
			link.AppendChild(link, image.FirstChild())
		}
		image.Parent().ReplaceChild(image.Parent(), image, link)
	}
}
