package tfaddr_test

import (
	"fmt"
	"log"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

func Example() {
	address, err := tfaddr.Parse(`module.net["eu"].aws_subnet.app[0]`)
	if err != nil {
		log.Fatal(err)
	}
	subnets, err := tfaddr.ParsePattern("**.aws_subnet.*")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(address.Block(), subnets.Match(address))
	// Output: module.net.aws_subnet.app true
}
