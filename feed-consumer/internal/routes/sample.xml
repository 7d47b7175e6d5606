<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/">
<channel>
  <title>Newslett sample</title>
  <link>https://example.com/</link>
  <description>Made-up news, so that a new install has something to find.</description>
  <language>en</language>
  <ttl>1440</ttl>
  <item>
    <title>Harbour ferry to run on batteries from spring</title>
    <link>https://example.com/sample/ferry</link>
    <category>Transport</category>
    <pubDate>Sat, 10 Jan 2026 09:00:00 +0000</pubDate>
    <content:encoded>The harbour ferry will swap its diesel engines for batteries in the spring. Charging takes eight minutes at each pier, and the crossing should be quieter and a little quicker. (A made-up story from the Newslett sample.)</content:encoded>
  </item>
  <item>
    <title>ETH fees fall after a network upgrade</title>
    <link>https://example.com/sample/eth-fees</link>
    <category>Markets</category>
    <pubDate>Fri, 09 Jan 2026 09:00:00 +0000</pubDate>
    <content:encoded>Sending ETH cost about a third less in the week after the upgrade. Marketplaces for NFT art said that small sales had picked up. (A made-up story from the Newslett sample.)</content:encoded>
  </item>
  <item>
    <title>Central bank holds rates as house prices cool</title>
    <link>https://example.com/sample/rates</link>
    <category>Economy</category>
    <pubDate>Thu, 08 Jan 2026 09:00:00 +0000</pubDate>
    <content:encoded>The central bank left interest rates unchanged and hinted at a rate cut later in the year. House prices fell for a third month, and fewer people applied for a home loan. (A made-up story from the Newslett sample.)</content:encoded>
  </item>
  <item>
    <title>WHO updates its advice on heat waves</title>
    <link>https://example.com/sample/who</link>
    <category>Health</category>
    <pubDate>Wed, 07 Jan 2026 09:00:00 +0000</pubDate>
    <content:encoded>The WHO says that cities should open cool rooms earlier in a heat wave, and check first on people who live alone. (A made-up story from the Newslett sample.)</content:encoded>
  </item>
  <item>
    <title>Bitcoin miners sell their waste heat to greenhouses</title>
    <link>https://example.com/sample/bitcoin-heat</link>
    <category>Energy</category>
    <pubDate>Tue, 06 Jan 2026 09:00:00 +0000</pubDate>
    <content:encoded>Two bitcoin mining halls now pipe warm water to the greenhouses next door. The growers pay less than they did for gas, and the tomatoes ripen a week sooner. (A made-up story from the Newslett sample.)</content:encoded>
  </item>
  <item>
    <title>Funds add bitcoin and ETH as the S&amp;P 500 drifts</title>
    <link>https://example.com/sample/funds</link>
    <category>Markets</category>
    <pubDate>Mon, 05 Jan 2026 09:00:00 +0000</pubDate>
    <content:encoded>Several U.S. funds bought bitcoin (BTC) and ETH last quarter, while the S&amp;P 500 ended close to where it began. (A made-up story from the Newslett sample.)</content:encoded>
  </item>
</channel>
</rss>
