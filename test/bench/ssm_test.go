package bench

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
)

// A parameterStore answers the calls to AWS Systems Manager that aws_ssm_parameter makes.
type parameterStore struct {
	mu         sync.Mutex
	parameters map[string]parameter
}

type parameter struct {
	Name, Type, Value, ARN, DataType, Tier string
	Version                                int
}

func (s *parameterStore) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.parameters)
}

func (s *parameterStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var in struct {
		parameter
		ParameterFilters []struct{ Values []string }
	}
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if len(in.ParameterFilters) > 0 {
		in.Name = strings.Join(in.ParameterFilters[0].Values, "")
	}
	out := s.answer(strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSSM."), in.parameter)
	w.Header().Set("Content-Type", "application/x-amz-json-1.1")
	if out["__type"] != nil {
		w.WriteHeader(http.StatusBadRequest)
	}
	_ = json.NewEncoder(w).Encode(out)
}

func (s *parameterStore) answer(operation string, in parameter) map[string]any {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored, found := s.parameters[in.Name]
	switch {
	case operation == "PutParameter":
		in.ARN, in.DataType, in.Tier, in.Version = "arn:aws:ssm:eu-west-1:123456789012:parameter"+in.Name, "text", "Standard", 1
		s.parameters[in.Name] = in
		return map[string]any{"Version": in.Version}
	case operation == "ListTagsForResource":
		return map[string]any{"TagList": []string{}}
	case !found:
		return map[string]any{"__type": "ParameterNotFound"}
	case operation == "GetParameter":
		return map[string]any{"Parameter": stored}
	case operation == "DescribeParameters":
		return map[string]any{"Parameters": []parameter{stored}}
	case operation == "DeleteParameter":
		delete(s.parameters, in.Name)
		return map[string]any{}
	}
	return map[string]any{"__type": "InvalidAction"}
}
