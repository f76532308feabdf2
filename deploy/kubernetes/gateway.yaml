apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: glovebox
spec:
  replicas: 1
  serviceName: glovebox
  # So that a gateway which is not ready can be replaced by a mended one.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: glovebox
      app.kubernetes.io/component: gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: glovebox
        app.kubernetes.io/component: gateway
    spec:
      serviceAccountName: glovebox
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 65521
        runAsGroup: 65521
        fsGroup: 65521
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: gateway
          image: glovebox-gateway
          command: [glovebox, serve, --config, /etc/glovebox/config/glovebox.toml]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.uid
            - name: GLOVEBOX_KUBERNETES_OWNER
              value: $(POD_NAME)/$(POD_UID)
            - name: GLOVEBOX_KUBERNETES_DOOR_HOST
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: GLOVEBOX_SANDBOX_BACKEND
              value: kubernetes
            - name: GLOVEBOX_SERVER_SECRETS_DIR
              value: /etc/glovebox/secrets
          ports:
            - name: http
              containerPort: 8787
            - name: door
              containerPort: 8788
            - name: probe
              containerPort: 8789
          # It answers once its first sandbox has started, or is known not to.
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests:
              cpu: 250m
              memory: 128Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
            - name: tmp
              mountPath: /tmp
            - name: config
              mountPath: /etc/glovebox/config
            - name: secrets
              mountPath: /etc/glovebox/secrets
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: glovebox
        - name: tmp
          emptyDir: {}
        - name: config
          configMap:
            name: glovebox
        - name: secrets
          secret:
            secretName: glovebox
            defaultMode: 0440
