package engine

import "encoding/json"

// Left returns the addresses that the test command says, in m, it has failed to destroy.
func (m Message) Left() (addresses []string) {
	var line struct {
		Cleanup struct {
			Failed []struct{ Instance string } `json:"failed_resources"`
		} `json:"test_cleanup"`
	}
	if m.Type == "test_cleanup" && json.Unmarshal(m.Line, &line) == nil {
		for _, failed := range line.Cleanup.Failed {
			addresses = append(addresses, failed.Instance)
		}
	}
	return addresses
}
