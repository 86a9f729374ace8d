package checkout

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMisspells(t *testing.T) {
	for _, pair := range []string{"prd prod", "prdo prod", "Prod prod", "stagging staging", "prod_eu prod-eu", "prodeu prod-eu", "prd-1 prod-1", "defaul default"} {
		a, b, _ := strings.Cut(pair, " ")
		assert.True(t, misspells(a, b), pair)
	}
	for _, pair := range []string{"pr-101 pr-102", "test1 test2", "prod2 prod", "dev-a dev-b", "eu-west-1 us-west-1", "prod-east prod-west", "prod-eu prod", "blue green", "1-12 11-2"} {
		a, b, _ := strings.Cut(pair, " ")
		assert.False(t, misspells(a, b), pair)
	}
}
