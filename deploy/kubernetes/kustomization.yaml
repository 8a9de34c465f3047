apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [gateway.yaml, back-office.yaml]
patches:
  - {path: node.yaml, target: {kind: Deployment}}
images:
  - {name: tiffin, newName: tiffin, newTag: dev} # where you pushed the image
configMapGenerator: # its name changes with its content, so a change of settings rolls the pods
  - name: tiffin
    literals:
      - TIFFIN_PUBLIC_URL=https://track.example.com
      - TIFFIN_KAFKA=kafka:9092
      - TIFFIN_ARCHIVE=s3://tiffin
