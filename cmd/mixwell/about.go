package main

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/storage/store"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
)

type versionCommand struct{}

func (versionCommand) Help() string { return example("mixwell version --format json") }

func (versionCommand) Run(a *app) error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	result := present.Keyed("version", "kernels", "workspace_format", "go", "platform")
	if a.format == "csv" {
		result.Add(present.Texts(fitcore.Version(), vec.Kernels(), strconv.Itoa(store.Version), runtime.Version(), platform)...)
	}
	result.Say("mixwell %s (%s kernels, workspace format %d, %s, %s)", fitcore.Version(), vec.Kernels(), store.Version, runtime.Version(), platform)
	return a.print(map[string]any{
		"version": fitcore.Version(), "kernels": vec.Kernels(), "workspace_format": store.Version, "go": runtime.Version(), "platform": platform,
	}, result)
}

// completionScripts hand the words before the cursor back to mixwell, and
// complete file names when it offers nothing.
var completionScripts = map[string]string{
	"bash": `_mixwell() {
  local IFS=$'\n' word
  COMPREPLY=()
  for word in $(mixwell completion bash -- "${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null); do
    COMPREPLY+=("$(printf %q "$word")")
  done
}
complete -o default -F _mixwell mixwell
`,
	"zsh": `#compdef mixwell
_mixwell() {
  local -a offers=(${(f)"$(mixwell completion zsh -- "${(@)words[1,CURRENT]}" 2>/dev/null)"})
  if (( $#offers )); then compadd -a offers; else _files; fi
}
compdef _mixwell mixwell
`,
	"fish": `complete -c mixwell -a '(mixwell completion fish -- (commandline -opc) (commandline -ct | string collect -a) 2>/dev/null)'
`,
}

type completionCommand struct {
	Shell string   `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
	Words []string `arg:"" optional:"" help:"A command line to complete. The script passes it."`
}

func (completionCommand) Help() string { return example("source <(mixwell completion bash)") }

func (c *completionCommand) Run(a *app, parser *kong.Context) error {
	if len(c.Words) < 2 {
		_, err := fmt.Fprint(a.stdout, completionScripts[c.Shell])
		return err
	}
	last := len(c.Words) - 1
	if c.Words[last] == "=" { // bash makes three words of --flag=value
		c.Words[last] = ""
	}
	for _, offer := range a.offers(parser.Model.Node, c.Words[1:last], c.Words[last]) {
		if strings.HasPrefix(offer, c.Words[last]) {
			fmt.Fprintln(a.stdout, offer)
		}
	}
	return nil
}

// offers returns what may follow the words before the one being typed.
func (a *app) offers(node *kong.Node, before []string, typing string) (offers []string) {
	var awaited *kong.Flag
	position := 0
	for _, word := range before {
		switch {
		case word == "=":
		case awaited != nil:
			if awaited.Name == "workspace" {
				a.options.Workspace = word
			}
			awaited = nil
		case strings.HasPrefix(word, "-"):
			flag := flagNamed(node, word)
			if flag != nil && !flag.IsBool() {
				awaited = flag
			}
		case commandOf(node, word) != nil:
			node = commandOf(node, word)
		default:
			position++
		}
	}
	switch {
	case awaited != nil:
		return awaited.EnumSlice()
	case strings.HasPrefix(typing, "-"):
		for _, group := range node.AllFlags(true) {
			for _, flag := range group {
				offers = append(offers, "--"+flag.Name)
			}
		}
	case len(node.Positional) > 0:
		return a.argumentOffers(node.Positional, position)
	default:
		return lists.Map(node.Children, func(child *kong.Node) string { return child.Name })
	}
	return offers
}

func (a *app) argumentOffers(arguments []*kong.Positional, position int) []string {
	argument := arguments[min(position, len(arguments)-1)]
	if argument.Enum != "" {
		return argument.EnumSlice()
	}
	if argument.Name == "kind" {
		return lists.Map(plots.Kinds(), func(kind plots.Kind) string { return kind.Name })
	}
	// Completing must not leave a new workspace behind.
	if (argument.Name != "name" && argument.Name != "names") || !a.hasWorkspace() {
		return nil
	}
	ws, err := a.workspace()
	if err != nil {
		return nil
	}
	fits, _ := ws.List(a.ctx) // a shell has no use for an error
	return lists.Map(fits, func(fit fitcore.Info) string { return fit.Name })
}

func commandOf(node *kong.Node, word string) *kong.Node {
	for _, child := range node.Children {
		if child.Name == word {
			return child
		}
	}
	return nil
}

func flagNamed(node *kong.Node, word string) *kong.Flag {
	for _, group := range node.AllFlags(false) {
		for _, flag := range group {
			if word == "--"+flag.Name {
				return flag
			}
		}
	}
	return nil
}
