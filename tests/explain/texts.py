HOSTILE = "@user Tarniks are all lazy &amp; greedy 😡 #FedUp"
