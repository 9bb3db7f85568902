package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// load compiles the packages that match the patterns. It returns their module's path, and those that a program can import.
func load(patterns []string) (module string, packages []*types.Package, err error) {
	list := exec.Command("go", append([]string{"list", "-export", "-json=ImportPath,Name,Export,Module"}, patterns...)...)
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		return "", nil, fmt.Errorf("go list: %w", err)
	}

	// A package's export data includes what it uses of its dependencies, so these need no files.
	exportFiles := map[string]string{}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exportFiles[path])
	})
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var listed struct {
			ImportPath, Name, Export string
			Module                   struct{ Path string }
		}
		if err := decoder.Decode(&listed); err != nil {
			return "", nil, fmt.Errorf("go list: %w", err)
		}
		// A folder that has only tests has no export data.
		if listed.Name == "main" || listed.Export == "" || isInternal(listed.ImportPath) {
			continue
		}
		module = listed.Module.Path
		exportFiles[listed.ImportPath] = listed.Export
		pkg, err := compiled.Import(listed.ImportPath)
		if err != nil {
			return "", nil, err
		}
		packages = append(packages, pkg)
	}
	return module, packages, nil
}

func isInternal(path string) bool {
	return slices.Contains(strings.Split(path, "/"), "internal")
}
