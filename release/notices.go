package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const noticesFile = "THIRD-PARTY-NOTICES.txt"

var licenceName = regexp.MustCompile(`(?i)(^|[._-])(licen[cs]e|copying|notices?)([._-]|$)`)

// goPackage is what go list says of one that is compiled in.
type goPackage struct {
	Dir        string
	EmbedFiles []string
	Module     *struct { // nil for Go's own
		Path, Dir string
		Main      bool
	}
}

// licences maps a title to the path of its text.
type licences map[string]string

// notices returns the licences of all that the program holds, on any target.
func notices() ([]byte, error) {
	goRoot, err := target{}.run("go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	found := licences{"Go: LICENSE": filepath.Join(goRoot, "LICENSE")}
	targets, _ := readTargets(allTargets)
	for _, t := range targets {
		listed, err := t.run("go", "list", "-deps", "-json=Dir,EmbedFiles,Module", program)
		for decoder := json.NewDecoder(strings.NewReader(listed)); err == nil && decoder.More(); {
			var p goPackage
			if err = decoder.Decode(&p); err == nil && p.Module != nil && p.Module.Main {
				err = found.addAssets(p)
			} else if err == nil && p.Module != nil {
				err = found.addModule(p)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return found.print()
}

// addModule looks in each folder from the package's up to the module's.
func (l licences) addModule(p goPackage) error {
	count := 0
	for folder := p.Dir; strings.HasPrefix(folder, p.Module.Dir); folder = filepath.Dir(folder) {
		for _, path := range licencesIn(folder) {
			l[p.Module.Path+": "+strings.TrimPrefix(path, p.Module.Dir+"/")] = path
			count++
		}
	}
	if count == 0 {
		return fmt.Errorf("%s has no licence", p.Module.Path)
	}
	return nil
}

// addAssets takes a minified file for somebody else's, which needs a licence that names it.
func (l licences) addAssets(p goPackage) error {
	for _, asset := range p.EmbedFiles {
		if !strings.Contains(asset, ".min.") {
			continue
		}
		library, _, _ := strings.Cut(filepath.Base(asset), ".")
		beside := slices.DeleteFunc(licencesIn(filepath.Dir(filepath.Join(p.Dir, asset))), func(path string) bool {
			return !strings.Contains(strings.TrimPrefix(path, p.Dir), library)
		})
		if len(beside) == 0 {
			return fmt.Errorf("%s has no licence beside it", asset)
		}
		l[library+": "+filepath.Base(beside[0])] = beside[0]
	}
	return nil
}

func licencesIn(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // go list has just read it
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && licenceName.MatchString(name) && filepath.Ext(name) != ".go" {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// print gives each text once, under the titles of all that share it.
func (l licences) print() ([]byte, error) {
	var texts []string
	titles := map[string][]string{}
	for _, title := range slices.Sorted(maps.Keys(l)) {
		content, err := os.ReadFile(l[title])
		if err != nil {
			return nil, err
		}
		text := strings.Trim(strings.ReplaceAll(string(content), "\r", ""), "\n")
		if titles[text] = append(titles[text], title); len(titles[text]) == 1 {
			texts = append(texts, text)
		}
	}
	out := bytes.NewBufferString("Newslett includes the work below, each under its own terms. `go version -m newslett`\n" +
		"lists the modules' versions, and the source of each is at the address that names it.\n" +
		"This file is written by `./release.sh -notices`.\n")
	rule := strings.Repeat("=", 78)
	for _, text := range texts {
		fmt.Fprintf(out, "\n%s\n%s\n%[1]s\n\n%[3]s\n", rule, strings.Join(titles[text], "\n"), text)
	}
	return out.Bytes(), nil
}
