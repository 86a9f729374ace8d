package main

const defaultTestDirectory = "tests"
