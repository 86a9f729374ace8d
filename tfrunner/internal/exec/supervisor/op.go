package supervisor

import (
	"bytes"
	"context"
	"encoding/gob"
)

// An Op names an operation of the supervisor, with the types of its request and its result. Both are plain data.
type Op[Request, Result any] string

// Handle returns the handler that serves op with f. Only the text of f's error reaches the caller.
func (op Op[Request, Result]) Handle(f func(context.Context, Request) (Result, error)) Handler {
	return Handler{op: string(op), serve: func(ctx context.Context, body []byte) ([]byte, error) {
		request, err := decode[Request](body)
		if err != nil {
			return nil, err
		}
		result, err := f(ctx, request)
		if err != nil {
			return nil, err
		}
		return encode(result)
	}}
}

// Call carries out op. Ending ctx ends the handler's context, and Call still waits for its result.
func (op Op[Request, Result]) Call(ctx context.Context, c *Client, request Request) (result Result, err error) {
	body, err := encode(request)
	if err == nil {
		body, err = c.call(ctx, string(op), body)
	}
	if err != nil {
		return result, err
	}
	return decode[Result](body)
}

func encode[T any](value T) ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(value)
	return b.Bytes(), err
}

func decode[T any](body []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(body)).Decode(&value)
	return value, err
}
