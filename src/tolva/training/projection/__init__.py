"""Makes the projection that shrinks a language model's embedding for the store."""
