package main

var pageBenchmarks []benchmark
