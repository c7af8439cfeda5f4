package fitcore

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// ReadIncludes reads the files that a program on disk includes, for
// [Request.Includes]. It looks in the program's folder and then in the others.
func ReadIncludes(program File, folders ...string) (map[string]string, error) {
	file, err := source.Decode(program.Name, program.Content)
	if err != nil || !strings.Contains(file.Text, "#include") {
		return nil, err
	}
	folders = append([]string{filepath.Dir(program.Name)}, folders...)
	includes := map[string]string{}
	_, err = syntax.Parse(file, func(name string) (*source.File, error) {
		included, err := findInclude(name, folders)
		if err == nil {
			includes[name] = included.Text
		}
		return included, err
	})
	return includes, err
}

func findInclude(name string, folders []string) (*source.File, error) {
	paths := lists.Map(folders, func(folder string) string { return filepath.Join(folder, name) })
	if filepath.IsAbs(name) {
		paths = append(paths, name)
	}
	for _, path := range paths {
		file, err := ReadFile(path)
		if err == nil {
			return source.Decode(name, file.Content)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, fmt.Errorf("it is not in %s; --include-path adds a folder", strings.Join(folders, " or "))
}
