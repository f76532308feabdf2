apiVersion: v1
kind: Service
metadata:
  name: glovebox
spec:
  selector:
    statefulset.kubernetes.io/pod-name: glovebox-0
  # A gateway that cannot start sandboxes, or is draining, still has running turns and a reason to give.
  publishNotReadyAddresses: true
  ports:
    - name: http
      port: 8787
      targetPort: http
