$schema: https://json-schema.org/draft/2020-12/schema
description: The register of anomaly scores. Each is the module of that name in offaxis/scores/.
enum:
  - pca
  - autoencoder
  - mixture
