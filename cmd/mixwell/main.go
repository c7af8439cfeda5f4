// Mixwell fits Bayesian models, written in Stan or as an R formula, and
// diagnoses, checks, compares and presents them. Run it with no arguments for
// the app in a browser, or with --help for the commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/storage/store"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/web"
)

// The exit statuses besides 0.
const (
	exitFailed = 1
	exitUsage  = 2
)

// commonFlags are those of every command.
type commonFlags struct {
	Workspace string `help:"Folder that holds the fits." env:"MIXWELL_WORKSPACE" default:".mixwell" placeholder:"DIR"`
	Database  string `help:"Keep the fits in this PostgreSQL database instead." env:"MIXWELL_DATABASE" placeholder:"URL"`
	Format    string `help:"How to print results: ${enum}." enum:"table,json,csv" default:"table"`
	Progress  string `help:"With json, standard error gets progress, notes and errors as a JSON object on each line." enum:"auto,json" default:"auto"`
}

// commands is the whole command line. Each command has a Run method, and
// a Help method that gives an example.
type commands struct {
	commonFlags

	Serve  serveCommand  `cmd:"" group:"The app" default:"withargs" help:"Serve the app to a browser. This is the default."`
	Worker workerCommand `cmd:"" group:"The app" help:"Run the queued fits of a shared workspace."`

	Fit     fitCommand     `cmd:"" group:"Models" help:"Fit a Stan program, or a formula to a table."`
	Design  designCommand  `cmd:"" group:"Models" help:"Print the model matrix of a formula."`
	Check   checkCommand   `cmd:"" group:"Models" help:"Look for errors in a Stan program and its data."`
	Call    callCommand    `cmd:"" group:"Models" help:"Call a function of a Stan program."`
	Density densityCommand `cmd:"" group:"Models" help:"Evaluate a program's log density and its gradient."`

	Summary    summaryCommand    `cmd:"" group:"Results" help:"Print the estimates of a fit, with R-hat and ESS."`
	Diagnose   diagnoseCommand   `cmd:"" group:"Results" help:"Say whether a fit can be trusted, and what to do if not."`
	Review     reviewCommand     `cmd:"" group:"Results" help:"Say whether the model suits the data, and what to change if not."`
	Ask        askCommand        `cmd:"" group:"Results" help:"Ask a question of the posterior: a probability, or a new variable."`
	Regression regressionCommand `cmd:"" group:"Results" help:"Print the R², standardised coefficients and priors of a formula fit."`
	Estimate   estimateCommand   `cmd:"" group:"Results" help:"Average, contrast or differentiate the expected response of a formula fit."`
	Predict    predictCommand    `cmd:"" group:"Results" help:"Predict new rows from a formula fit."`
	Recovery   recoveryCommand   `cmd:"" group:"Results" help:"Set the posterior against known values."`
	Coverage   coverageCommand   `cmd:"" group:"Results" help:"Count the observations inside their predictive intervals."`
	Loo        looCommand        `cmd:"" group:"Results" help:"Estimate predictive accuracy by PSIS-LOO and WAIC."`
	Compare    compareCommand    `cmd:"" group:"Results" help:"Rank fits by their predictive accuracy."`

	Plot   plotCommand   `cmd:"" group:"Presenting" help:"Draw a figure as SVG, PNG or PDF."`
	Table  tableCommand  `cmd:"" group:"Presenting" help:"Write a rounded table as Markdown, LaTeX, CSV or Excel."`
	Report reportCommand `cmd:"" group:"Presenting" help:"Write a report as one HTML file."`

	Simulate      simulateCommand      `cmd:"" group:"The workflow" help:"Simulate data from a model, and see whether a fit recovers the truth."`
	Calibrate     calibrateCommand     `cmd:"" group:"The workflow" help:"Check a model and its sampler by simulation-based calibration."`
	Prior         priorCommand         `cmd:"" group:"The workflow" help:"Summarise the prior of a fit, and what it predicts."`
	Sensitivity   sensitivityCommand   `cmd:"" group:"The workflow" help:"Find the variables that hang on the prior, without refitting."`
	Robustness    robustnessCommand    `cmd:"" group:"The workflow" help:"Follow one number across refits under other reasonable choices."`
	Crossvalidate crossValidateCommand `cmd:"" group:"The workflow" help:"Score predictions of held-out rows: k-fold, by group, or leave-future-out."`

	List    listCommand    `cmd:"" group:"The workspace" help:"List the fits."`
	Import  importCommand  `cmd:"" group:"The workspace" help:"Bring in draws from CmdStan, R or ArviZ, or a bundle."`
	Export  exportCommand  `cmd:"" group:"The workspace" help:"Write a fit's draws for other tools, or the whole fit as a bundle."`
	Show    showCommand    `cmd:"" group:"The workspace" help:"Print how a fit was made and what happened on the way."`
	Rename  renameCommand  `cmd:"" group:"The workspace" help:"Give a fit another name."`
	Cancel  cancelCommand  `cmd:"" group:"The workspace" help:"Stop a queued or running fit."`
	Retry   retryCommand   `cmd:"" group:"The workspace" help:"Run a failed, cancelled, interrupted or damaged fit again."`
	Delete  deleteCommand  `cmd:"" group:"The workspace" help:"Move fits to the bin."`
	Restore restoreCommand `cmd:"" group:"The workspace" help:"Take a fit out of the bin, or restore a backup."`
	Bin     binCommand     `cmd:"" group:"The workspace" help:"List the deleted fits, or remove them for good."`
	Verify  verifyCommand  `cmd:"" group:"The workspace" help:"Check all that is stored against its checksums."`
	Backup  backupCommand  `cmd:"" group:"The workspace" help:"Save the whole workspace as one file, even while it is in use."`

	Completion completionCommand `cmd:"" group:"About mixwell" help:"Print the script that completes commands in a shell."`
	Version    versionCommand    `cmd:"" group:"About mixwell" help:"Print the version."`
}

// app is what a command runs in.
type app struct {
	ctx            context.Context
	stdout, stderr io.Writer
	format         string
	options        workspace.Options
	opened         *workspace.Workspace
}

// workspace opens the workspace when a command first needs it.
func (a *app) workspace() (*workspace.Workspace, error) {
	var err error
	if a.opened == nil {
		a.opened, err = workspace.Open(a.ctx, a.options)
	}
	return a.opened, err
}

// hasWorkspace reports whether there is one to open, as opposed to create.
func (a *app) hasWorkspace() bool {
	return a.options.Database != "" || store.Exists(a.options.Workspace) || store.HasDraws(a.options.Workspace)
}

// fit opens a fit, and says so if its draws are not complete.
func (a *app) fit(name string) (*fitcore.Fit, error) {
	ws, err := a.workspace()
	if err != nil {
		return nil, err
	}
	fit, err := ws.Get(a.ctx, name)
	if err == nil && fit.Length() > 0 && fit.Caveat() != "" {
		a.note("%s: %s", name, fit.Caveat())
	}
	return fit, err
}

// usageError is a mistake in the command line that the parser cannot see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// example formats the example of a command's help.
func example(lines ...string) string {
	text := "Example:\n"
	for _, line := range lines {
		text += "\n  " + line
	}
	return text
}

func main() {
	collector.start()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func newParser(cli any, options ...kong.Option) *kong.Kong {
	return kong.Must(cli, append(options,
		kong.Name("mixwell"),
		kong.Description("Fit Bayesian models, and diagnose, check, compare and present them."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
		kong.Vars{
			"time_limit": workspace.DefaultTimeLimit.String(), "memory_limit": fmt.Sprint(workspace.DefaultMemoryLimit >> 20),
			"max_upload": fmt.Sprint(web.DefaultMaxUpload >> 20),
		},
	)...)
}

// parseAlone parses args by a grammar of just the command that they name, since
// building all the commands takes a tenth as long as a small fit. It returns nil
// for help, mistakes and completion, which speak of the other commands.
func parseAlone(args []string) (*kong.Context, commonFlags) {
	var flags commonFlags
	for _, name := range args {
		field, found := reflect.TypeFor[commands]().FieldByNameFunc(func(field string) bool { return strings.ToLower(field) == name })
		if _, isCommand := field.Tag.Lookup("cmd"); !found || !isCommand {
			continue
		}
		ended := field.Type == reflect.TypeFor[completionCommand]()
		parsed, err := newParser(&flags, kong.DynamicCommand(name, "", "", reflect.New(field.Type).Interface()),
			kong.Writers(io.Discard, io.Discard), kong.Exit(func(int) { ended = true })).Parse(args)
		if err == nil && !ended {
			return parsed, flags
		}
		break
	}
	return nil, flags
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var cli commands
	var parsed *kong.Context
	var err error
	parsed, cli.commonFlags = parseAlone(args)
	if parsed == nil {
		cli = commands{}
		helped := false
		parsed, err = newParser(&cli, kong.Writers(stdout, stderr), kong.Exit(func(int) { helped = true })).Parse(args)
		if helped {
			return 0
		}
	}
	if err != nil { // the parser has set no flag
		cli.Format, cli.Progress = flagValue(args, "--format"), flagValue(args, "--progress")
	}
	if cli.Progress == "json" {
		stderr = &eventWriter{out: stderr}
	}
	a := &app{ctx: ctx, stdout: stdout, stderr: stderr, format: cli.Format, options: workspace.Options{Workspace: cli.Workspace, Database: cli.Database}}
	a.ctx = store.WithRetry(ctx, func(err error) { a.note("Waiting, since %v", err) })
	if err != nil {
		err = usageError{err}
	} else {
		err = parsed.Run(a)
	}
	if a.opened != nil {
		err = errors.Join(err, a.opened.Close())
	}
	if err == nil {
		return 0
	}
	if _, ok := errors.AsType[usageError](err); ok {
		a.fail(web.Usage, fmt.Sprintf("%v\nAdd --help to see how it is used.", err))
		return exitUsage
	}
	if failed, ok := errors.AsType[*workspace.RunError](err); ok {
		a.noteAll(present.Remarks(failed.Details))
	}
	if printed, ok := errors.AsType[*target.PrintedError](err); ok {
		a.noteAll(present.Remarks(fitcore.Details{Output: printed.Output}))
	}
	code := web.CommandCode(err)
	if errors.Is(err, context.Canceled) {
		err = errors.New("cancelled")
	}
	a.fail(code, workspace.StorageFault(err).Error())
	return exitFailed
}
