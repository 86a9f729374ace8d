package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// An Error is a refusal, by CCE or by the gateway in front of it.
type Error struct {
	Status    int
	Code      string
	Message   string
	RequestID string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s (HTTP %d, %s)", e.Message, e.Status, e.Code)
}

// errorBody is the union of the two shapes in which errors travel.
type errorBody struct {
	Code    string `json:"errorCode,omitempty"`
	Message string `json:"errorMessage,omitempty"`

	GatewayCode    string `json:"error_code,omitempty"`
	GatewayMessage string `json:"error_msg,omitempty"`
	RequestID      string `json:"request_id,omitempty"`
}

// MarshalJSON writes the shape that goes with the error's code.
func (e *Error) MarshalJSON() ([]byte, error) {
	if strings.HasPrefix(e.Code, "CCE.") {
		return json.Marshal(errorBody{Code: e.Code, Message: e.Message})
	}
	return json.Marshal(errorBody{GatewayCode: e.Code, GatewayMessage: e.Message, RequestID: e.RequestID})
}

func readError(response *http.Response) error {
	var body errorBody
	if err := json.NewDecoder(response.Body).Decode(&body); err != nil {
		return fmt.Errorf("unexpected answer %s: %w", response.Status, err)
	}
	return &Error{
		Status:    response.StatusCode,
		Code:      body.Code + body.GatewayCode,
		Message:   body.Message + body.GatewayMessage,
		RequestID: response.Header.Get("X-Request-Id"),
	}
}
