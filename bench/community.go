package main

var communityBenchmarks []benchmark
