"""Text in, Analysis out. Nothing here touches the store or the network."""
