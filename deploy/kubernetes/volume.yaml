# One claim and no template, so that a second replica meets the first one's lock and refuses to start.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: glovebox
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
