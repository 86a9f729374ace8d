package tfexplore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// An Entry is a finding as a baseline holds it, with the input that is tried for it.
type Entry struct {
	ID       string        `json:"id"`
	Vars     tfvars.Values `json:"vars"`
	Argument string        `json:"argument,omitempty"`
}

type baselineFile struct {
	Accepted []Entry `json:"accepted"`
}

func readBaseline(o Options) ([]Entry, error) {
	if o.Baseline == "" && o.Update {
		return nil, errors.New("there is no baseline to update")
	}
	data, err := os.ReadFile(o.Baseline)
	if o.Baseline == "" || o.Update && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var file baselineFile
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	decoder.UseNumber()
	decoder.DisallowUnknownFields() // so that an update does not replace some other file
	if err == nil && len(data) > 0 {
		err = decoder.Decode(&file)
	}
	if err != nil {
		return nil, fmt.Errorf("read the baseline %s: %w", o.Baseline, err)
	}
	return file.Accepted, nil
}

// recall returns the inputs of the baseline. An entry whose input cannot be tried is taken to hold still.
func (e *explorer) recall() (plain []inputs.Input, probes []inputs.Probe) {
	for _, entry := range e.baseline {
		switch in, err := e.space.Recall(entry.Vars); {
		case err != nil:
			e.seen[entry.ID] = true
		case in == nil:
		case entry.Argument != "":
			probes = append(probes, inputs.Probe{Input: in, Argument: entry.Argument})
		case e.space.Key(in) != "" && !slices.ContainsFunc(plain, func(other inputs.Input) bool { return e.space.Key(other) == e.space.Key(in) }):
			e.search.Take(in)
			plain = append(plain, in)
		}
	}
	return plain, probes
}

func (e *explorer) isAccepted(id string) bool {
	return slices.ContainsFunc(e.baseline, func(entry Entry) bool { return entry.ID == id })
}

// settleBaseline tells the entries that hold from those that are gone. An update accepts the findings too.
func (e *explorer) settleBaseline() error {
	for _, entry := range e.baseline {
		if e.seen[entry.ID] || entry.Argument != "" && e.result.Untried != "" {
			e.result.Accepted = append(e.result.Accepted, entry)
		} else {
			e.result.Gone = append(e.result.Gone, entry)
		}
	}
	if !e.Update {
		return nil
	}
	file := baselineFile{append([]Entry{}, e.result.Accepted...)}
	for _, f := range e.found {
		if !f.advice && !e.isAccepted(f.ID) {
			file.Accepted = append(file.Accepted, Entry{f.ID, f.Vars, f.Argument})
		}
	}
	slices.SortFunc(file.Accepted, func(a, b Entry) int { return strings.Compare(a.ID, b.ID) })
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(file)
	if err == nil {
		err = os.WriteFile(e.Baseline, text.Bytes(), 0o666)
	}
	if err == nil {
		e.baseline, e.result.Accepted = file.Accepted, file.Accepted
	}
	return err
}
