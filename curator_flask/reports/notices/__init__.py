"""What a reader must know before trusting a result's figures."""
