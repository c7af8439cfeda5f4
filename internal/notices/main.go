// Notices writes NOTICES.txt, the licences of all that a released binary holds: Go's
// own library, the modules that it links, with their fonts, and the pages' npm
// packages. Run it at the root of the repository.
package main

import (
	"bytes"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const preamble = `mixwell's own licence is in LICENSE. Its binary also holds the works below, unchanged.
The source of each Go module is at its path, in the version given.
`

// noticeName matches the files, and folders of files, in which projects keep their terms.
var noticeName = regexp.MustCompile(`(?i)^((un)?licen[cs]es?|copying|notice|patents|third_party_licenses)([-._].*)?$`)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	modules, err := linkedModules()
	if err != nil {
		return err
	}
	out := bytes.NewBufferString(preamble)
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if len(modules[name]) == 0 {
			return fmt.Errorf("%s has no licence file", name)
		}
		for _, path := range slices.Compact(slices.Sorted(slices.Values(modules[name]))) {
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "\n======== %s: %s\n\n%s", name, filepath.Base(path), text)
		}
	}
	bundled, err := os.ReadFile("static/dist/licences.txt")
	if err != nil {
		return err
	}
	return os.WriteFile("NOTICES.txt", append(out.Bytes(), bundled...), 0o644)
}

// linkedModules returns the notices of each module that some released system links.
func linkedModules() (map[string][]string, error) {
	const format = "{{if .Standard}}Go\t{{.Root}}\t{{.Dir}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	modules := map[string][]string{}
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.Command("go", "list", "-deps", "-f", format, "./cmd/mixwell")
		list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), os.Stderr
		packages, err := list.Output()
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(packages)) {
			fields := strings.Split(strings.TrimSpace(line), "\t")
			// A package may have terms of its own, besides those of the folders above it.
			name, root := fields[0], fields[1]
			for folder := fields[2]; strings.HasPrefix(folder, root); folder = filepath.Dir(folder) {
				found, err := noticesIn(folder, false)
				if err != nil {
					return nil, err
				}
				modules[name] = append(modules[name], found...)
			}
		}
	}
	return modules, nil
}

func noticesIn(folder string, all bool) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case !all && !noticeName.MatchString(entry.Name()), filepath.Ext(path) == ".go":
		case entry.IsDir():
			inside, err := noticesIn(path, true)
			if err != nil {
				return nil, err
			}
			paths = append(paths, inside...)
		default:
			paths = append(paths, path)
		}
	}
	return paths, err
}
