<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [<!ENTITY x "y">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/">
<channel><title>Test</title></channel>
<item><title>Caf&eacute;</title><link>https://news.example/cafe</link><dc:subject>Food</dc:subject><dc:date>2026-01-13</dc:date></item>
</rdf:RDF>
